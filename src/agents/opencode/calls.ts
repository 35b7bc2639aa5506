import type { Host, NativeCall } from "../../driver/contract.ts";
import { Arrivals } from "../../driver/kit/turn.ts";
import { isObject, type JsonObject, num, obj, str } from "../../support/json.ts";
import { changesOf } from "./file-changes.ts";
import { commonMcpName } from "./tools.ts";

/** What OpenCode calls instead of a tool that is not on the model's list. */
export const INVALID_TOOL = "invalid";
const REFUSED_BY_OWN_RULE = /^The user has specified a rule which prevents/;
/** It begins the view of a long output, which holds only the end (seen in 1.19.5). */
const CUT_MARK = /^\.\.\.\n\n/;
const SAVED_OUTPUT = /[/\\]opencode[/\\]tool-output[/\\]tool_\w+$/;

/** A call as the gate let it through. */
export interface PassedCall {
  call: NativeCall;
  textBefore: string | undefined;
}

/** One turn's tool calls, which arrive twice: as parts in the event stream, and from the plugin. */
export class Calls {
  mcpServers: readonly string[] = [];
  /** Between turns, a call is the caller's own raw request, which passes no gate. */
  inTurn = false;
  /** The ids under which the plugin has brought calls to the gate. */
  readonly asked = new Set<unknown>();
  readonly passed = new Map<unknown, PassedCall>();
  /** The id of each call that the event stream has reached. */
  readonly announced = new Arrivals<string>();
  readonly #host: Host;
  /** For each subagent's session, the call that started it. */
  readonly #parents = new Map<unknown, string>();

  constructor(host: Host) {
    this.#host = host;
  }

  reset(): void {
    this.inTurn = false;
    for (const map of [this.asked, this.passed, this.#parents, this.announced]) map.clear();
  }

  parentOf(sessionId: unknown): string | undefined {
    return this.#parents.get(sessionId);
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
    for (const id of [callId, str(part.id) ?? ""]) this.announced.arrive(id, callId);
    if (part.tool === "task" && metadata.sessionId !== undefined) this.#parents.set(metadata.sessionId, callId);
    const { emit } = this.#host.events;
    if (state.status === "running" && part.tool === "bash" && typeof metadata.output === "string")
      emit({ type: "tool_output", callId, text: metadata.output.replace(CUT_MARK, ""), isView: true });
    if (state.status !== "completed" && state.status !== "error") return;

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
    const saved = str(metadata.outputPath) ?? "";
    if (SAVED_OUTPUT.test(saved)) emit({ type: "own_place", path: saved, use: "read" });
    emit({ type: "tool_result", callId, output, isError, exitCode: num(metadata.exit), changes });
    this.passed.delete(callId);
    const ranHere = state.status === "completed" && !invalid && obj(part.metadata).providerExecuted !== true;
    if (!this.inTurn || !ranHere || this.asked.has(callId) || this.asked.has(part.id)) return;
    this.#host.process.lose(`OpenCode ran ${name} without asking the gate, so it was stopped. Check your plugins.`);
  }
}
