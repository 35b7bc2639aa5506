import type { PromptInput } from "./content.ts";
import type { ReinsError } from "./errors.ts";
import type { TurnEvent } from "./events.ts";
import type { ModelInfo } from "./inspection.ts";
import type { AgentName } from "./native/agents.ts";
import type { PermissionMode } from "./options/permissions.ts";
import type { Schema, SchemaValue } from "./options/user-schema.ts";
import type { SendOptions } from "./options.ts";
import type { CheckedResult, ContextUsage, TurnResult, Usage } from "./result.ts";
import type { UndoOptions } from "./undo.ts";

/**
 * One prompt and the agent's work on it. Iterate the turn for its events, await `result`, or do both. A failed turn
 * yields its `result` event, and then the loop throws. Leaving the loop early interrupts the turn. Only one loop can
 * run at a time, so use `events()` for more readers.
 */
export interface Turn<Result extends TurnResult = TurnResult> extends AsyncIterable<TurnEvent> {
  /** A UUID, which is also the `turnId` of the turn's events and result. */
  readonly id: string;
  /** Resolves when the turn is `completed` or `interrupted`, and rejects with a {@link ReinsError} when it failed. */
  readonly result: Promise<Result>;
  /**
   * Returns an independent reader of the events, from the turn's start or after the `seq` in `after`. It also works
   * after the turn has ended. The reader ends after the `result` event or when `signal` fires, and never throws. A slow
   * or closed reader does not affect the turn.
   */
  events(options?: { after?: number | undefined; signal?: AbortSignal | undefined }): AsyncIterableIterator<TurnEvent>;
  /** Stops the agent and its running command. Resolves once the turn has ended. */
  interrupt(): Promise<void>;
  /**
   * Sends literal text to the running turn. The turn ends only after the model has read the text. Rejects with
   * `turn_ended` if the turn is over.
   */
  steer(text: string): Promise<void>;
  /**
   * Resolves with the turn's changes, as a diff that `git apply` accepts. Requires `snapshots` and a turn that has
   * ended.
   */
  diff(): Promise<string>;
  /**
   * Restores the files that the turn changed, and resolves with their paths. Requires `snapshots` and a turn that has
   * ended. If one of the files has changed since, it rejects with `undo_conflict` and changes nothing.
   */
  undo(options?: UndoOptions): Promise<string[]>;
}

/** A conversation with a running agent, as {@link startSession} returns it. */
export interface Session extends AsyncDisposable {
  /** The current agent. It changes when a `fallback` takes over. */
  readonly agent: AgentName;
  /** The current agent's id for the session. The `resume` option takes this id once the session has had a turn. */
  readonly id: string;
  /** The total tokens and cost since `startSession`. */
  readonly usage: Usage;
  /**
   * Resolves with the cause once the session has ended and its processes are gone. After `close()`, the cause has the
   * code `session_closed`.
   */
  readonly closed: Promise<ReinsError>;
  /** Starts a turn whose answer must fit the `output` schema. */
  send<const S extends Schema>(
    prompt: PromptInput,
    options: SendOptions & { output: S },
  ): Turn<CheckedResult<SchemaValue<S>>>;
  /** Starts a turn. Throws `turn_in_progress` while another turn runs, unless that turn is being interrupted. */
  send(prompt: PromptInput, options?: SendOptions): Turn;
  /** Lists the models that `setModel` accepts. */
  listModels(): Promise<ModelInfo[]>;
  /** Changes the model for later turns. */
  setModel(model: string): Promise<void>;
  /**
   * Changes the permission mode. `{ native: "plan" }` selects one of the agent's own modes, and sets the permission
   * mode to `native`.
   */
  setMode(mode: PermissionMode | { native: string }): Promise<void>;
  /** Reports how full the context window is. */
  contextUsage(): Promise<ContextUsage>;
  /**
   * Sends one raw request in the agent's own protocol, and resolves with the reply. `permissions` does not apply to the
   * request.
   */
  control(method: string, params?: Record<string, unknown>): Promise<unknown>;
  /**
   * Interrupts a running turn, and stops the agent and every process that it started. It is safe to call twice. Rejects
   * only if a cassette could not be saved.
   */
  close(): Promise<void>;
}
