import type { ReinsError } from "../../core/types.ts";
import type { DriverEvent, LaunchRequest, NativeCall } from "../../driver/contract.ts";
import type { JsonObject } from "../../support/json.ts";
import type { RequestError } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import type { Blocks } from "./blocks.ts";

export type ToolResult = Extract<DriverEvent, { type: "tool_result" }>;

/** All that the agent has said of one tool call so far. */
export interface CallState {
  readonly callId: string;
  /** The protocol's fields, each with its latest value. */
  readonly fields: JsonObject;
  /** The title that it first had. Later ones often quote its input. */
  readonly firstTitle: unknown;
  /** Whether the agent asked permission for it. */
  asked: boolean;
}

/** What is known of one agent beyond the protocol. Each part replaces or refines the general behaviour. */
export interface Profile {
  launch?: Pick<LaunchRequest, "args" | "env">;
  credentialSource?: string | undefined;
  /** Runs after the greeting and before the session is opened. It may name a stored session to load. */
  prepare?(rpc: RpcPeer): Promise<string | undefined>;
  /** Spells a server's variable or header so that the agent expands nothing in it. */
  literal?: ((value: string) => string) | undefined;
  /** Which of the session's MCP servers started, once it is open. The protocol does not say. */
  startedServers?: (() => string[]) | undefined;
  /** The agent's own mode to be in while no native mode is asked for. Default: the one that it starts in. */
  baseMode?: string | undefined;
  /** Throws if the session cannot hold its policy in this mode of the agent's. */
  checkMode?(nativeMode: string | undefined): void;
  /** Sees each update of a turn first, and returns whether that was all there is to do. */
  intercept?(update: JsonObject, blocks: Blocks): boolean;
  describe?(state: CallState): NativeCall;
  /** Why a call must be refused without asking the gate, if it must. */
  objection?(state: CallState): string | undefined;
  /** Whether the agent's own settings would have run a call unasked, had the profile not made it ask. */
  runsUnasked?(call: NativeCall, nativeMode: string | undefined): boolean;
  /** Reports a call's result. */
  report?(result: ToolResult, state: CallState): void;
  /** Reports what the turn left unsaid, its usage included. It may return a failure that the reply hides. */
  endTurn?(reply: JsonObject, blocks: Blocks): ReinsError | undefined;
  failure?(error: RequestError): ReinsError;
}
