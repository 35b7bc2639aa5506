import type { FileChange, NativeCall, ToolOffer, ToolTable } from "../../driver/contract.ts";
import { unifiedDiff } from "../../driver/kit/diff.ts";
import { type JsonObject, num, obj, objects, str, strings } from "../../support/json.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { CallState, ToolResult } from "./profile.ts";

const EDIT = { tool: "edit", path: "paths" } as const;

/** The protocol names no tools, only their kinds. */
export const KINDS: ToolTable = {
  execute: { tool: "bash", command: "command", cwd: "cwd" },
  edit: EDIT,
  delete: EDIT,
  move: EDIT,
  read: { tool: "read", path: "paths" },
  search: { tool: "read", path: "paths", searches: "contents" },
  fetch: { tool: "web_fetch", url: "url" },
};

function diffsOf(fields: JsonObject): JsonObject[] {
  return objects(fields.content).filter(({ type }) => type === "diff");
}

/** The files that a call says it touches. */
export function pathsOf(fields: JsonObject): string[] {
  return [...new Set([...objects(fields.locations), ...diffsOf(fields)].flatMap(({ path }) => str(path) ?? []))];
}

/** The in-process tool that a title names in full, in one of the ways that agents spell an MCP tool. */
function toolTitled(title: unknown, tools: readonly ToolOffer[]): string | undefined {
  const [found, other] = tools.filter(({ server, name }) =>
    [`mcp__${server}__${name}`, `${server}_${name}`].some((spelling) => spelling === title),
  );
  return found && other === undefined ? `mcp__${found.server}__${found.name}` : undefined;
}

/** A call by its kind. One of no common kind goes by its title. */
export function describeByKind({ callId, fields, firstTitle }: CallState, tools: readonly ToolOffer[]): NativeCall {
  const kind = str(fields.kind) ?? "other";
  const input = obj(fields.rawInput);
  if (!Object.hasOwn(KINDS, kind)) {
    // An in-process tool is allowed by its name, so a title that changed, perhaps to the model's words, names none.
    const own = kind === "other" && fields.title === firstTitle ? toolTitled(firstTitle, tools) : undefined;
    const title = str(fields.title) ?? kind;
    const tool = own ?? (title.startsWith("mcp_") && title !== firstTitle ? (str(firstTitle) ?? kind) : undefined);
    return { callId, nativeTool: title, nativeInput: input, tool, spec: {} };
  }
  // A title is for show, so rules never take it for the command.
  const command = str(input.command) ?? strings(input.command).map(shellWord).join(" ");
  const common = kind === "execute" ? { description: fields.title, command } : { paths: pathsOf(fields) };
  return { callId, nativeTool: kind, nativeInput: kind === "fetch" ? input : { ...input, ...common } };
}

function changesOf(fields: JsonObject): FileChange[] {
  if (fields.kind === "delete") return pathsOf(fields).map((path) => ({ path, change: "deleted" }));
  const changes = diffsOf(fields).map((one): FileChange => {
    const [path = "", before, after = ""] = [str(one.path), str(one.oldText), str(one.newText)];
    const isNew = before === undefined || obj(one._meta).kind === "add";
    return { path, change: isNew ? "created" : "edited", diff: unifiedDiff(path, before ?? "", after) };
  });
  return changes.length > 0 || fields.kind !== "edit"
    ? changes
    : pathsOf(fields).map((path) => ({ path, change: "edited" }));
}

/** The text in a call's content, if there is any. */
export function textIn(fields: JsonObject): string | undefined {
  const texts = objects(fields.content).flatMap(({ content }) => str(obj(content).text) ?? []);
  return texts.length > 0 ? texts.join("\n") : undefined;
}

/** The protocol has no field for it, so each agent has its own in the raw output. */
function exitCodeIn(raw: JsonObject): number | undefined {
  return num(raw.exitCode ?? obj(raw.metadata).exit ?? objects(raw.contents).at(-1)?.exitCode);
}

/** The result of a call that has completed or failed. */
export function resultOf({ callId, fields }: CallState): ToolResult {
  const output = textIn(fields) ?? str(fields.rawOutput) ?? "";
  const exitCode = exitCodeIn(obj(fields.rawOutput));
  return {
    type: "tool_result",
    callId,
    output,
    isError: fields.status === "failed",
    exitCode,
    changes: changesOf(fields),
  };
}
