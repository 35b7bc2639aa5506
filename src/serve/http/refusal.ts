const STATUS = {
  invalid_request: 400,
  run_not_found: 404,
  method_not_allowed: 405,
  turn_in_progress: 409,
  interrupt_closed: 409,
  run_gone: 410,
  body_too_large: 413,
  not_json: 415,
  server_error: 500,
  too_many_sessions: 503,
  server_closed: 503,
} as const;

/** A request that is turned away before it has changed anything. */
export class Refusal extends Error {
  readonly #code: keyof typeof STATUS;
  readonly #runId: string | undefined;

  /** `runId` names the run that is in the way. */
  constructor(code: keyof typeof STATUS, message: string, runId?: string) {
    super(message);
    this.#code = code;
    this.#runId = runId;
  }

  toResponse(): Response {
    const status = STATUS[this.#code];
    const headers = {
      ...(status === 405 && { allow: "GET, POST, DELETE" }),
      ...(status === 503 && { "retry-after": "5" }),
    };
    return Response.json(
      { error: { code: this.#code, message: this.message, runId: this.#runId } },
      { status, headers },
    );
  }
}
