import type { PromptInput } from "../core/content.ts";
import type { ReinsError } from "../core/errors.ts";
import type { AgentEvent } from "../core/events.ts";
import type { SendOptions } from "../core/options.ts";
import type { PermissionMode } from "../core/permissions.ts";
import type { CheckedResult, ContextUsage, TurnResult, Usage } from "../core/result.ts";
import type { Schema, SchemaValue } from "../core/options/user-schema.ts";

/**
 * One prompt and all that the agent does about it. Iterate it for the events, await `result`, or both.
 * A failed turn yields its `result` event, then the loop throws. Leaving the loop early interrupts the turn.
 */
export interface Turn<Result extends TurnResult = TurnResult> extends AsyncIterable<AgentEvent> {
  /** Resolves when the turn is `completed` or `interrupted`, and rejects with a {@link ReinsError} when it failed. */
  readonly result: Promise<Result>;
  /** Stops the agent and its running command. Resolves once the turn has ended. */
  interrupt(): Promise<void>;
  /** Adds literal text to the running turn, which ends only once the model has read it. Rejects with `turn_ended` when it is too late. */
  steer(text: string): Promise<void>;
}

/** A conversation with one live agent process. */
export interface Session extends AsyncDisposable {
  /** What `resume` takes. */
  readonly id: string;
  /** The running total since `startSession`. */
  readonly usage: Usage;
  /** Resolves with the cause once the session has ended and its processes are gone. After `close`, its code is `session_closed`. */
  readonly closed: Promise<ReinsError>;
  /** Starts a turn whose answer is a value that fits `output`. */
  send<const S extends Schema>(
    prompt: PromptInput,
    options: SendOptions & { output: S },
  ): Turn<CheckedResult<SchemaValue<S>>>;
  /** Starts a turn. Throws `turn_in_progress` while another runs, unless that one is being interrupted. */
  send(prompt: PromptInput, options?: SendOptions): Turn;
  /** Changes the model for later turns. */
  setModel(model: string): Promise<void>;
  /** Changes the gate's mode. `{ native }` selects one of the agent's own, and puts the gate in the mode `native`. */
  setMode(mode: PermissionMode | { native: string }): Promise<void>;
  contextUsage(): Promise<ContextUsage>;
  /** Sends one request of the agent's own protocol, and resolves with its reply. It is not checked by the gate. */
  control(method: string, params?: Record<string, unknown>): Promise<unknown>;
  /** Interrupts a running turn, and stops the agent and everything that it started. Safe to call twice. */
  close(): Promise<void>;
}
