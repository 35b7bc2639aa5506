import { type ErrorCode, ReinsError } from "../core/errors.ts";
import type { ContextUsage, Usage } from "../core/result.ts";
import type {
  AgentName,
  Capability,
  ModelInfo,
  PermissionMode,
  PromptInput,
  SendOptions,
  Session,
  Turn,
} from "../core/types.ts";
import type { Connection } from "../driver/contract.ts";
import { readOnlyCaveats, unenforceable } from "../policy/limits.ts";
import { asReinsError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { refuse, unsupported } from "../support/problems.ts";
import { name, optionProblems, strictObject } from "../support/schema.ts";
import { unlessAborted } from "../support/waiting.ts";
import type { Parts } from "./parts.ts";
import { modeSchema } from "./plan/check-options.ts";
import { assertCapable } from "./plan/plan.ts";
import type { Runtime } from "./runtime.ts";
import { readRequest, type TurnRequest } from "./turn/request.ts";
import { RunningTurn } from "./turn/turn.ts";

const nativeModeSchema = strictObject({ native: name });

export class LiveSession implements Session {
  readonly #parts: Parts;
  readonly closed: Promise<ReinsError>;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.closed = parts.life.closed;
  }

  get #runtime(): Runtime {
    return this.#parts.agent;
  }

  get #connection(): Connection {
    return this.#runtime.connection;
  }

  get agent(): AgentName {
    return this.#runtime.plan.options.agent as AgentName;
  }

  /** Which of the session's agents is at work, from 0. */
  get position(): number {
    return this.#parts.continuity?.position ?? 0;
  }

  get id(): string {
    return this.#connection.info.sessionId;
  }

  get usage(): Usage {
    return this.#runtime.spending.usage;
  }

  send(prompt: PromptInput, options: SendOptions = {}): Turn<never> {
    // The signatures of `Session` say what the result is, by whether there is a schema.
    const output = options?.output ?? this.#runtime.plan.options.output;
    return this.begin(readRequest(prompt, output === undefined ? options : { ...options, output })) as Turn<never>;
  }

  begin(request: TurnRequest): Turn {
    this.#assertOpen();
    refuse(request.problems);
    const { plan, life } = this.#runtime;
    for (const { driver } of [plan, ...(this.#parts.continuity?.reserves ?? [])]) {
      if (request.images.length > 0) assertCapable(driver, "images");
      if (request.checker) assertCapable(driver, "output");
    }
    if (life.lastTurn?.inProgress) {
      throw new ReinsError(
        "turn_in_progress",
        "A turn is still running. Await its result, or interrupt it, before you send again.",
      );
    }
    return new RunningTurn(this.#parts, request);
  }

  async setModel(model: string): Promise<void> {
    refuse(optionProblems(name, model, ["model"]));
    this.#assertOpen();
    await this.#runtime.spending.assertPriced(model, this.#connection);
    await this.#request("setModel", "model_not_found", () => this.#connection.setModel?.(model));
  }

  async setMode(mode: PermissionMode | { native: string }): Promise<void> {
    refuse(optionProblems(isObject(mode) ? nativeModeSchema : modeSchema, mode, ["mode"]));
    const { policy, driver, options } = this.#runtime.plan;
    const [next, native] = typeof mode === "string" ? [mode, undefined] : (["native", mode.native] as const);
    await this.#request(native === undefined ? undefined : "nativeModes", "invalid_options", async () => {
      this.#parts.continuity?.assertMode(next);
      const before = policy.mode;
      policy.mode = next;
      try {
        const problem = unenforceable(policy, driver.capabilities);
        if (problem !== undefined && !options.permissions?.bestEffort) throw unsupported(problem);
        if (problem !== undefined) this.#runtime.events.warn(problem);
        await this.#connection.setMode?.(native);
        for (const caveat of before === next ? [] : readOnlyCaveats(policy)) this.#runtime.events.warn(caveat);
      } catch (error) {
        policy.mode = before;
        throw error;
      }
    });
  }

  async contextUsage(): Promise<ContextUsage> {
    return (await this.#request("contextUsage", "unsupported", () => this.#connection.contextUsage?.())) ?? {};
  }

  async listModels(): Promise<ModelInfo[]> {
    return (await this.#request("listModels", "unsupported", () => this.#connection.listModels?.())) ?? [];
  }

  async control(method: string, params: Record<string, unknown> = {}): Promise<unknown> {
    refuse([...optionProblems(name, method, ["method"]), ...(isObject(params) ? [] : ["params: must be an object."])]);
    return this.#runtime.secrets.mask(
      await this.#request(undefined, "unsupported", () => this.#connection.control(method, params)),
    );
  }

  /** Gives `work` a shell for a command of the caller's: the sandbox's, if there is one. */
  withShell<Value>(work: (shell: string) => Promise<Value>): Promise<Value> {
    this.#assertOpen();
    return this.#runtime.confinement?.withShell(work) ?? work("/bin/sh");
  }

  async close(): Promise<void> {
    const { life } = this.#runtime;
    await life.close(new ReinsError("session_closed", "The session was closed."));
    await life.lastTurn?.ended;
    const { unsaved } = this.#parts;
    this.#parts.unsaved = undefined;
    if (unsaved) throw unsaved;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #assertOpen(): void {
    const { cause } = this.#runtime.life;
    if (cause === undefined) return;
    const why = cause.code === "session_closed" ? "" : ` (${cause.code})`;
    throw new ReinsError(
      "session_closed",
      `The session has ended${why}. Start a new one, with resume: "${this.id}" to keep its history.`,
      { cause },
    );
  }

  /** Makes a request beside the turns. `refusal` is the code for an error reply from the agent. */
  async #request<Value>(
    capability: Capability | undefined,
    refusal: ErrorCode,
    request: () => Promise<Value> | undefined,
  ): Promise<Value | undefined> {
    const { plan, backpressure, signal } = this.#runtime;
    this.#assertOpen();
    if (capability !== undefined) assertCapable(plan.driver, capability);
    try {
      return await backpressure.liftFor(unlessAborted(Promise.resolve(request()), signal));
    } catch (error) {
      throw this.#runtime.complete(asReinsError(error, refusal, `${plan.driver.displayName} refused the request`));
    }
  }
}
