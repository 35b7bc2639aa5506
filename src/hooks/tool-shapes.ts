import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ToolInput } from "../core/types.ts";
import type { ToolCall } from "../driver/contract.ts";
import type { Edit } from "../driver/kit/patch.ts";
import { type JsonObject, str } from "../support/json.ts";

/** A call in the names and shapes of Claude Code's hook format. */
export interface ShapedCall {
  name: string;
  input: JsonObject;
  /** For each key of `input` that can be changed: the key of the call's input behind it. */
  sources: Record<string, string | undefined>;
  /** Its keys are the tool's own, so any of them can be changed. */
  keepsKeys?: boolean;
}

/** A call as hooks written for Claude Code expect it. A patch becomes one call for each change in it. */
export function shapeCall(call: ToolCall): ShapedCall[] {
  const { tool, input, spec, nativeInput, edits } = call;
  const paths = (input.paths ?? []).map((path) => resolve(path));
  const one = (name: string, shaped: JsonObject, sources: ShapedCall["sources"] = {}): ShapedCall[] => [
    { name, input: shaped, sources },
  ];
  switch (tool) {
    case "bash":
      return one("Bash", { command: input.command }, { command: "command" });
    case "edit": {
      const unexplained = paths.filter((path) => !edits.some((edit) => resolve(edit.path) === path));
      const all: Edit[] = [...edits, ...unexplained.map((path) => ({ kind: "delete", path }) as const)];
      const simple = all.length === 1 && spec.patch === undefined && !Array.isArray(nativeInput[spec.edits ?? ""]);
      const sources = simple
        ? { file_path: "paths", content: spec.content, old_string: spec.oldText, new_string: spec.newText }
        : {};
      return all.length === 0 ? one("Edit", nativeInput) : all.map((edit) => ({ ...shapeEdit(edit), sources }));
    }
    case "read": {
      if (spec.searches === undefined && paths.length > 0)
        return paths.flatMap((file_path) => one("Read", { file_path }, { file_path: "paths" }));
      const shaped = { pattern: str(nativeInput.pattern) ?? "*", path: paths[0] };
      return one(spec.searches === "contents" ? "Grep" : "Glob", shaped, { path: "paths", pattern: "pattern" });
    }
    case "web_fetch":
      return one("WebFetch", { url: input.url, prompt: str(input.prompt) ?? "" }, { url: "url" });
    case "web_search":
      return one("WebSearch", { query: input.query }, { query: "query" });
    default: {
      const name = tool === "subagent" ? "Agent" : tool === "question" ? "AskUserQuestion" : tool;
      const extra = tool === "subagent" ? { prompt: nativeInput.prompt ?? nativeInput.message } : {};
      return [{ ...asItIs(name, call), input: { ...nativeInput, ...extra } }];
    }
  }
}

/** A call whose own input is already in that format. */
export function asItIs(name: string, { nativeInput }: ToolCall): ShapedCall {
  return { name, input: nativeInput, sources: {}, keepsKeys: true };
}

function shapeEdit(edit: Edit): Pick<ShapedCall, "name" | "input"> {
  const file_path = resolve(edit.path);
  if (edit.kind === "write") return { name: "Write", input: { file_path, content: edit.content } };
  const [old_string, new_string] = edit.kind === "replace" ? [edit.oldText, edit.newText] : ["", ""];
  return { name: "Edit", input: { file_path, old_string, new_string } };
}

/** A hook's `updatedInput` as changes to the call. Throws when the agent's tool has no place for one. */
export function changesFrom({ name, input, sources, keepsKeys }: ShapedCall, updated: JsonObject): ToolInput {
  const changes: ToolInput = {};
  for (const [key, value] of Object.entries(updated)) {
    if (isDeepStrictEqual(value, input[key])) continue;
    const source = keepsKeys ? key : Object.hasOwn(sources, key) ? sources[key] : undefined;
    // A description is only for show.
    if (source === undefined && key !== "description")
      throw new Error(`it changed "${key}" of ${name}, which this agent's tool cannot take`);
    if (source !== undefined) changes[source] = source === "paths" && !keepsKeys ? [value] : value;
  }
  return changes;
}

/** The `tool_response` for a call whose agent gives only text. */
export function shapeResponse({ name, input }: ShapedCall, output: string): unknown {
  const filePath = input.file_path;
  if (name === "Bash") return { stdout: output, stderr: "", interrupted: false };
  if (name === "Write") return { filePath, content: input.content, success: true };
  if (name === "Edit") return { filePath, oldString: input.old_string, newString: input.new_string, success: true };
  if (name === "Read") return { type: "text", file: { filePath, content: output } };
  return name.startsWith("mcp__") ? [{ type: "text", text: output }] : { content: [{ type: "text", text: output }] };
}
