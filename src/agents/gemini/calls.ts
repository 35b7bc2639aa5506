import type { Host, NativeCall } from "../../driver/contract.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, label, lookUp, obj, objects, str } from "../../support/json.ts";
import { after } from "../../support/waiting.ts";
import type { Blocks } from "../acp/blocks.ts";
import type { CallState, ToolResult } from "../acp/profile.ts";
import { pathsOf } from "../acp/tools.ts";
import { flagLikePattern } from "./search.ts";
import { TOOLS } from "./tools.ts";
import type { Transcript } from "./transcript.ts";

/** A result is recorded just after its frame is sent, and always before the next frame. */
const RECORD_POLL_MS = 25;
export const FAILED_COMMAND =
  /\n(Exit Code: -?\d+|Signal: \w+)\n(Background PIDs: .*\n)?Process Group PGID: \d+\s*(<\/\w+>)?\s*$/;
const OWN_REFUSAL = /denied by policy|not in workspace|outside (of )?the (allowed )?workspace|access denied/i;
/** Gemini CLI decodes or drops these before it uses a path, so the gate would judge another one. */
const REWRITTEN_PATH = /%[0-9a-f]{2}|\0|^@|^file:/i;

function outputOf(record: JsonObject | undefined): string | undefined {
  return str(obj(obj(objects(record?.result)[0]?.functionResponse).response).output);
}

/** What the model is told names only a code other than 0. A command that has ended has its process group named. */
export function exitCodeIn(told: string): number | undefined {
  const failure = FAILED_COMMAND.exec(told)?.[1];
  if (failure !== undefined)
    return failure.startsWith("Exit") ? Number(failure.slice("Exit Code: ".length)) : undefined;
  return /\nProcess Group PGID: \d+\s*(<\/\w+>)?\s*$/.test(told) ? 0 : undefined;
}

/** The common name for `mcp_<server>_<tool>`, where only a server that is known may hold a `_`. */
export function mcpName(nativeTool: string, servers: readonly string[]): string {
  const [known] = servers.filter((one) => nativeTool.startsWith(`mcp_${one}_`)).sort((a, b) => b.length - a.length);
  return known === undefined
    ? nativeTool.replace(/^mcp_([^_]+)_/, "mcp__$1__")
    : `mcp__${known}__${nativeTool.slice(`mcp_${known}_`.length)}`;
}

/** Completes Gemini CLI's tool frames from its transcript. */
export class RecordedCalls {
  readonly #host: Host;
  readonly #transcript: Transcript;
  readonly #servers: readonly string[];
  readonly #mayRunUnasked: (call: NativeCall) => boolean;
  readonly #reported = new Set<string>();
  #held: { result: ToolResult; cancel: () => void } | undefined;

  constructor(
    host: Host,
    transcript: Transcript,
    servers: readonly string[],
    mayRunUnasked: (call: NativeCall) => boolean,
  ) {
    this.#host = host;
    this.#transcript = transcript;
    this.#servers = servers;
    this.#mayRunUnasked = mayRunUnasked;
  }

  describe({ callId, fields }: Pick<CallState, "callId" | "fields">): NativeCall {
    this.#transcript.refresh();
    this.#reported.add(callId);
    const record = this.#transcript.calls.get(callId);
    const nativeTool = str(record?.name) ?? callId.split("__")[0] ?? "";
    const nativeInput = { ...obj(record?.args) };
    const [path] = pathsOf(fields);
    // The frame has the file that will be touched, after Gemini CLI's own corrections.
    if (lookUp(TOOLS, nativeTool)?.path === "file_path" && path !== undefined) nativeInput.file_path = path;
    if (nativeTool === "web_fetch") {
      // The addresses are words of a prompt. With several, the gate gets none, which no host rule allows.
      const words = `${str(nativeInput.url) ?? ""} ${str(nativeInput.prompt) ?? ""}`.split(/\s+/);
      const urls = [...new Set(words.filter((word) => word.includes("://")))];
      nativeInput.url = urls.length === 1 ? urls[0] : "";
    }
    const { server_name: server, tool_name: name } = obj(obj(obj(fields._meta)["gemini-cli"]).mcp);
    const tool = server === undefined ? mcpName(nativeTool, this.#servers) : `mcp__${label(server)}__${label(name)}`;
    return { callId, nativeTool, nativeInput, tool };
  }

  objection(state: CallState): string | undefined {
    const { nativeTool, nativeInput } = this.describe(state);
    const spec = lookUp(TOOLS, nativeTool);
    const disagrees = spec?.tool === "bash" && nativeInput.command !== state.fields.title;
    if (!this.#transcript.calls.has(state.callId) || disagrees) {
      return "Gemini CLI's chat file does not hold this call's arguments, so it could not be checked.";
    }
    const path = str(lookUp(nativeInput, spec?.searches ? spec.path : spec?.cwd)) ?? "";
    return REWRITTEN_PATH.test(path)
      ? `The folder "${path}" is not a plain path, so it could not be checked.`
      : flagLikePattern({ callId: state.callId, nativeTool, nativeInput });
  }

  report(result: ToolResult, state: CallState): void {
    const call = this.describe(state);
    if (!state.asked && result.isError && OWN_REFUSAL.test(result.output)) {
      return this.#host.events.emit({ type: "tool_refused", callId: call.callId, reason: result.output });
    }
    const tool = lookUp(TOOLS, call.nativeTool)?.tool;
    if (!result.isError && (tool === "bash" || tool === "read")) this.#hold(result);
    else this.#host.events.emit(result);
    if (call.nativeTool === "write_todos" && !result.isError)
      this.#host.events.emit({ type: "plan", items: planItems(call.nativeInput.todos, "description") });
    if (state.asked || result.isError || this.#mayRunUnasked(call)) return;
    this.#host.process.lose(
      `Gemini CLI ran ${call.nativeTool} without asking the gate, so it was stopped. Check its settings.`,
    );
  }

  /** Reports the result that waits for its record. */
  release(): void {
    if (this.#held === undefined) return;
    const { result, cancel } = this.#held;
    this.#held = undefined;
    cancel();
    this.#transcript.refresh();
    const record = this.#transcript.calls.get(result.callId);
    const told = outputOf(record) ?? "";
    if (record?.name === "run_shell_command")
      this.#host.events.emit({ ...result, isError: FAILED_COMMAND.test(told), exitCode: exitCodeIn(told) });
    else this.#host.events.emit({ ...result, output: told || result.output });
  }

  /**
   * Also reports the calls to tools that are not on offer, for which no frame is sent. `answered` has the blocks of a
   * turn that ended with an answer, which must follow the last call.
   */
  endTurn(answered: Blocks | undefined): void {
    this.release();
    this.#transcript.refresh();
    const unreported = [...this.#transcript.calls.keys()].filter((id) => !this.#reported.has(id));
    const report = (): void => {
      for (const callId of unreported) {
        this.#host.events.emit({ type: "tool_call", ...this.describe({ callId, fields: {} }) });
        this.#host.events.emit({
          type: "tool_result",
          callId,
          output: "Gemini CLI did not run this call.",
          isError: true,
        });
      }
    };
    if (answered !== undefined && unreported.length > 0) answered.insertBeforeLast(report);
    else report();
    this.#transcript.endTurn();
    this.#reported.clear();
  }

  #hold(result: ToolResult): void {
    const cancel = after(RECORD_POLL_MS, () => {
      try {
        this.#transcript.refresh();
        if (this.#transcript.calls.get(result.callId)?.status !== "scheduled") this.release();
        else if (!this.#host.signal.aborted) this.#hold(result);
      } catch (error) {
        this.#host.process.lose(`Gemini CLI's chat file can no longer be read: ${messageOf(error)}.`);
      }
    });
    this.#held = { result, cancel };
  }
}
