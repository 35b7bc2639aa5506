import type { Host } from "../../driver/host.ts";
import { isObject, type JsonObject, obj, str } from "../../support/json.ts";
import type { NativeCall } from "../../driver/tool-table.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import { changesOf } from "./file-changes.ts";
import { commonMcpName } from "./tools.ts";

/** What OpenCode calls instead of a tool that is not on the model's list. */
export const INVALID_TOOL = "invalid";
const REFUSED_BY_OWN_RULE = /^The user has specified a rule which prevents/;

/** A call as the gate let it through. */
export interface PassedCall {
  call: NativeCall;
  textBefore: string | undefined;
}

/** One turn's tool calls, which arrive twice: as parts in the event stream, and from the plugin. */
export class Calls {
  mcpServers: readonly string[] = [];
  readonly passed = new Map<unknown, PassedCall>();
  readonly #host: Host;
  /** For each subagent's session, the call that started it. */
  readonly #parents = new Map<unknown, string>();
  readonly #announced = new Map<string, Deferred<string>>();

  constructor(host: Host) {
    this.#host = host;
  }

  reset(): void {
    for (const map of [this.passed, this.#parents, this.#announced]) map.clear();
  }

  parentOf(sessionId: unknown): string | undefined {
    return this.#parents.get(sessionId);
  }

  /** Resolves with the id of a call when the event stream has reached it. */
  announced(id: string): Promise<string> {
    return this.#announcement(id).promise;
  }

  describe(callId: string, sessionId: unknown, nativeTool: string, input: unknown): NativeCall {
    const tool = commonMcpName(nativeTool, this.mcpServers, this.#host.policy);
    const nativeInput = isObject(input) ? input : { input };
    return { callId, parentCallId: this.parentOf(sessionId), nativeTool, nativeInput, tool };
  }

  /** Takes an update of a tool part. */
  update(part: JsonObject): void {
    const [callId = "", state] = [str(part.callID), obj(part.state)];
    const metadata = obj(state.metadata);
    // For a command that runs as a subagent, the plugin is given the id of the part (seen in 1.19.5).
    for (const id of [callId, str(part.id) ?? ""]) this.#announcement(id).resolve(callId);
    if (part.tool === "task" && metadata.sessionId !== undefined) this.#parents.set(metadata.sessionId, callId);
    if (state.status !== "completed" && state.status !== "error") return;

    const { emit } = this.#host;
    const invalid = part.tool === INVALID_TOOL;
    const name = str(invalid ? obj(state.input).tool : part.tool) ?? "unknown";
    const passed = this.passed.get(callId);
    const call = passed?.call ?? this.describe(callId, part.sessionID, name, invalid ? {} : obj(state.input));
    const output = str(state.error) ?? str(state.output) ?? "";
    emit({ type: "tool_call", ...call });
    if (state.status === "error" && REFUSED_BY_OWN_RULE.test(output)) {
      return emit({ type: "tool_refused", callId, reason: "OpenCode's own permission settings deny this call." });
    }
    const isError = state.status === "error" || invalid || (name === "bash" && metadata.exit !== 0);
    const changes = isError ? [] : changesOf(call, metadata, passed?.textBefore);
    emit({ type: "tool_result", callId, output, isError, changes });
    this.passed.delete(callId);
  }

  #announcement(id: string): Deferred<string> {
    const announcement = this.#announced.get(id) ?? deferred();
    this.#announced.set(id, announcement);
    return announcement;
  }
}
