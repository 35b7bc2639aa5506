import type { DriverEvent, NativeCall } from "../../../driver/contract.ts";
import {
  isObject,
  type JsonObject,
  label,
  num,
  obj,
  parseObject,
  str,
  strings,
  textOf,
} from "../../../support/json.ts";
import { shellWord } from "../../../support/shell-word.ts";
import { fileChanges } from "../tools.ts";

const SHELLS = /^(exec_command|shell_command|shell|local_shell_call)$/;
/** What comes before a command's output in the text that the model gets. */
const HEADER =
  /^((Chunk ID|Wall time|Exit code|Process \w+ with|Original token count|Total output lines)\b.*\n)+Output:\n/;

/** A command is stored as a line, or as words, which may be a shell and its line. */
function lineOf(command: unknown): string {
  const words = strings(command);
  const isWrapped = words.length === 3 && /^-l?c$/.test(words[1] ?? "");
  return str(command) ?? (isWrapped ? (words[2] ?? "") : words.map(shellWord).join(" "));
}

/** A call of the model's, by the names that the hook gives it in a live session. */
export function modelCall(item: JsonObject): NativeCall {
  const [callId = "", name = label(item.type), namespace = ""] = [item.call_id, item.name, item.namespace].map(str);
  const input = parseObject(str(item.arguments) ?? "") ?? (isObject(item.action) ? item.action : { input: item.input });
  if (namespace === "" && SHELLS.test(name))
    return { callId, nativeTool: "Bash", nativeInput: { command: lineOf(input.cmd ?? input.command) } };
  if (name === "apply_patch") return { callId, nativeTool: name, nativeInput: { command: input.input } };
  const prefix = namespace.startsWith("mcp__") ? namespace.replace(/(__)?$/, "__") : namespace;
  return { callId, nativeTool: name === "spawn_agent" ? name : prefix + name, nativeInput: input };
}

/** A result from what the model was told. A command or patch without an exit code was refused. */
export function toldResult({ callId, nativeTool }: NativeCall, told: unknown): DriverEvent {
  const text = textOf(told);
  if (nativeTool !== "Bash" && nativeTool !== "apply_patch")
    return { type: "tool_result", callId, output: text, isError: /^[\w ]+ blocked by PreToolUse hook/.test(text) };
  const [header = ""] = HEADER.exec(text) ?? [];
  const { output, metadata } = obj(parseObject(text));
  const exitCode = num(obj(metadata).exit_code) ?? num(Number(/(?:with code|Exit code:) (-?\d+)/.exec(header)?.[1]));
  const isError = exitCode === undefined ? header === "" && !text.startsWith("Success.") : exitCode !== 0;
  return { type: "tool_result", callId, output: str(output) ?? text.slice(header.length), isError, exitCode };
}

/** The call and the result in a completed item, if the item is a tool's. */
export function itemCall(item: JsonObject): { call: NativeCall; result: DriverEvent } | undefined {
  const callId = str(item.id) ?? "";
  const isError = item.status === "failed" || item.status === "declined" || item.success === false;
  const pair = (native: Omit<NativeCall, "callId">, output: string, more = {}): ReturnType<typeof itemCall> => ({
    call: { callId, ...native },
    result: { type: "tool_result", callId, output, isError, ...more },
  });
  switch (item.type) {
    case "CommandExecution": {
      const native = { nativeTool: "Bash", nativeInput: { command: lineOf(item.command) } };
      return pair(native, str(item.aggregated_output) ?? "", { exitCode: num(item.exit_code) });
    }
    case "FileChange": {
      const changes = Object.entries(obj(item.changes)).flatMap(([path, kind]) =>
        fileChanges({ path, kind, diff: obj(kind).content ?? obj(kind).unified_diff }),
      );
      const nativeInput = { paths: changes.map(({ path }) => path) };
      const native = { nativeTool: "apply_patch", nativeInput, spec: { tool: "edit", path: "paths" } } as const;
      return pair(native, isError ? "The patch was not applied." : "", { changes });
    }
    case "McpToolCall": {
      const native = {
        nativeTool: `mcp__${label(item.server)}__${label(item.tool)}`,
        nativeInput: obj(item.arguments),
      };
      return pair(native, str(obj(item.error).message) ?? textOf(obj(item.result).content));
    }
    case "DynamicToolCall":
      return pair({ nativeTool: label(item.tool), nativeInput: obj(item.arguments) }, textOf(item.content_items));
    case "WebSearch":
      return pair({ nativeTool: "web_search", nativeInput: { query: item.query } }, "");
    default:
      return undefined;
  }
}
