import type { Capability } from "../core/capabilities.ts";
import type { PromptInput } from "../core/content.ts";
import type { Connection, ModelInfo } from "../driver/driver.ts";
import { asReinsError, type ErrorCode, messageOf, ReinsError } from "../core/errors.ts";
import { isObject } from "../support/json.ts";
import type { SendOptions } from "../core/options.ts";
import type { PermissionMode } from "../core/permissions.ts";
import type { ContextUsage, Usage } from "../core/result.ts";
import { name, problemsWith, strictObject } from "../support/schema.ts";
import { deferred, onAbort, settlesWithin, unlessAborted } from "../support/waiting.ts";
import { unenforceable } from "../gate/limits.ts";
import type { Session, Turn } from "./api.ts";
import { modeSchema, refuse } from "./plan/check-options.ts";
import { assertCapable } from "./plan/plan.ts";
import { readRequest, type TurnRequest } from "./turn/request.ts";
import type { Runtime } from "./runtime.ts";
import { RunningTurn } from "./turn.ts";

/** How long a close waits for each polite step: the turn's end, then the agent's own clean-up. */
const POLITE_STEP_MS = 1500;

const nativeModeSchema = strictObject({ native: name });

export class LiveSession implements Session {
  readonly #runtime: Runtime;
  readonly #connection: Connection;
  readonly #closed = deferred<ReinsError>();
  readonly #forgetSignal: () => void = () => {};
  #cause: ReinsError | undefined;
  #turn: RunningTurn | undefined;

  constructor(runtime: Runtime, connection: Connection) {
    this.#runtime = runtime;
    this.#connection = connection;
    const { options, driver } = runtime.plan;
    runtime.onLost = (error) => void this.#abandon(error);
    void runtime.link.ended.then((how) =>
      this.#abandon(runtime.failure("agent_crashed", `${driver.displayName} ${how}.`)),
    );
    runtime.spending.onStop = (error) => (this.#turn?.inProgress ? this.#turn.stop(error) : void this.#end(error));
    const { signal } = options;
    this.#forgetSignal = onAbort(signal, () => {
      const aborted = new ReinsError("aborted", "The session was aborted.", { cause: signal?.reason });
      this.#turn?.stop(aborted);
      void this.#end(aborted);
    });
  }

  get id(): string {
    return this.#connection.info.sessionId;
  }

  get usage(): Usage {
    return this.#runtime.spending.usage;
  }

  get closed(): Promise<ReinsError> {
    return this.#closed.promise;
  }

  send(prompt: PromptInput, options: SendOptions = {}): Turn<never> {
    // The signatures of `Session` say what the result is, by whether there is a schema.
    const output = options?.output ?? this.#runtime.plan.options.output;
    return this.begin(readRequest(prompt, output === undefined ? options : { ...options, output })) as Turn<never>;
  }

  begin(request: TurnRequest): Turn {
    this.#assertOpen();
    refuse(request.problems);
    const needed = [
      ...(request.images.length > 0 ? ["images" as const] : []),
      ...(request.checker ? ["output" as const] : []),
    ];
    for (const capability of needed) assertCapable(this.#runtime.plan.driver, capability);
    if (this.#turn?.inProgress) {
      throw new ReinsError(
        "turn_in_progress",
        "A turn is still running. Await its result, or interrupt it, before you send again.",
      );
    }
    const context = {
      runtime: this.#runtime,
      connection: this.#connection,
      previous: this.#turn?.ended,
      closeSession: (cause: ReinsError) => this.#abandon(cause),
    };
    this.#turn = new RunningTurn(context, request);
    return this.#turn;
  }

  async setModel(model: string): Promise<void> {
    refuse(problemsWith(name, model, ["model"]));
    this.#assertOpen();
    await this.#runtime.spending.assertPriced(model, this.#connection);
    await this.#request("setModel", "model_not_found", () => this.#connection.setModel?.(model));
  }

  async setMode(mode: PermissionMode | { native: string }): Promise<void> {
    refuse(problemsWith(isObject(mode) ? nativeModeSchema : modeSchema, mode, ["mode"]));
    const { policy, driver, options } = this.#runtime.plan;
    const [next, native] = typeof mode === "string" ? [mode, undefined] : (["native", mode.native] as const);
    await this.#request(native === undefined ? undefined : "nativeModes", "invalid_options", async () => {
      const before = policy.mode;
      policy.mode = next;
      try {
        const problem = unenforceable(policy, driver.capabilities);
        if (problem !== undefined && !options.permissions?.bestEffort) throw new ReinsError("unsupported", problem);
        if (problem !== undefined) this.#runtime.events.publish({ type: "warning", message: problem });
        await this.#connection.setMode?.(native);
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
    refuse([...problemsWith(name, method, ["method"]), ...(isObject(params) ? [] : ["params: must be an object."])]);
    return this.#runtime.secrets.mask(
      await this.#request(undefined, "unsupported", () => this.#connection.control(method, params)),
    );
  }

  async close(): Promise<void> {
    await this.#end(new ReinsError("session_closed", "The session was closed."));
    await this.#turn?.ended;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #assertOpen(): void {
    const cause = this.#cause;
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
    const { plan, backpressure, host } = this.#runtime;
    this.#assertOpen();
    if (capability !== undefined) assertCapable(plan.driver, capability);
    try {
      return await backpressure.liftFor(unlessAborted(Promise.resolve(request()), host.signal));
    } catch (error) {
      throw this.#runtime.complete(asReinsError(error, refusal, `${plan.driver.displayName} refused the request`));
    }
  }

  /** Ends the session without the polite steps, for an agent that is dead or of no more use. */
  #abandon(cause: ReinsError): Promise<void> {
    this.#runtime.abort(this.#cause ?? cause);
    return this.#end(cause);
  }

  async #end(cause: ReinsError): Promise<void> {
    if (this.#cause === undefined) {
      this.#cause = cause;
      void this.#shutDown(cause);
    }
    await this.closed;
  }

  async #shutDown(cause: ReinsError): Promise<void> {
    const runtime = this.#runtime;
    this.#forgetSignal();
    if (!runtime.host.signal.aborted) {
      if (this.#turn !== undefined) await settlesWithin(this.#turn.interrupt(), POLITE_STEP_MS);
      runtime.caller.refuseAll();
      if (this.#connection.close) await settlesWithin(this.#connection.close(), POLITE_STEP_MS);
      runtime.abort(cause);
    }
    await runtime
      .release()
      .catch((error: unknown) => runtime.events.publish({ type: "warning", message: messageOf(error) }));
    await runtime.hooks.release({ point: "sessionEnd", cause: cause.code });
    this.#closed.resolve(cause);
  }
}
