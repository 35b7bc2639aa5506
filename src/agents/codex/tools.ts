import type { DriverEvent, FileChange } from "../../driver/contract.ts";
import { unifiedDiff, withHeader } from "../../driver/kit/diff.ts";
import type { NativeCall, ToolTable } from "../../driver/tool-table.ts";
import { type JsonObject, num, obj, objects, str, textOf } from "../../support/json.ts";

/** By the names that the hook sees, which join a namespace to its tool with nothing between. */
export const TOOLS: ToolTable = {
  Bash: { tool: "bash", command: "command" },
  apply_patch: { tool: "edit", patch: "command" },
  view_image: { tool: "read", path: "path" },
  web_search: { tool: "web_search", query: "query" },
  webrun: { tool: "web_search", query: "query" },
  spawn_agent: { tool: "subagent", harmless: true },
  collaborationspawn_agent: { tool: "subagent", harmless: true },
  request_user_input: { tool: "question", harmless: true },
  read_mcp_resource: {},
  image_genimagegen: {},
  ...Object.fromEntries(
    [
      ..."wait_agent send_input resume_agent close_agent".split(" ").map((name) => `multi_agent_v1${name}`),
      ..."wait_agent send_message followup_task interrupt_agent list_agents"
        .split(" ")
        .map((name) => `collaboration${name}`),
      ..."update_plan tool_search list_agent_models clocksleep list_mcp_resources list_mcp_resource_templates".split(
        " ",
      ),
      ..."clockcurr_time request_user_input_async send_message_to_user_async".split(" "),
    ].map((name) => [name, { harmless: true }]),
  ),
};

/** The call behind an item, for the tools that the hook does not see. Others were reported by the gate. */
export function callOf(item: JsonObject): NativeCall | undefined {
  const call = (nativeTool: string, nativeInput: JsonObject): NativeCall => ({
    callId: str(item.id) ?? "",
    nativeTool,
    nativeInput,
  });
  if (item.type === "webSearch") return call("web_search", { query: item.query, action: item.action });
  return item.type === "imageGeneration" ? call("image_generation", {}) : undefined;
}

/** The result in a completed item, if the item is a tool's. */
export function resultOf(item: JsonObject): DriverEvent | undefined {
  const result = (output: string, changes?: FileChange[]): DriverEvent => {
    const isError = item.status === "failed" || item.status === "declined" || item.success === false;
    return { type: "tool_result", callId: str(item.id) ?? "", output, isError, exitCode: num(item.exitCode), changes };
  };
  switch (item.type) {
    case "commandExecution":
      return result(str(item.aggregatedOutput) ?? "");
    case "fileChange":
      return result(
        item.status === "completed" ? "" : "The patch was not applied.",
        objects(item.changes).flatMap(fileChanges),
      );
    case "mcpToolCall":
      return result(str(obj(item.error).message) ?? textOf(obj(item.result).content));
    case "dynamicToolCall":
      return result(textOf(item.contentItems));
    case "collabAgentToolCall":
      return result(
        Object.values(obj(item.agentsStates))
          .flatMap((state) => str(obj(state).message) ?? [])
          .join("\n"),
      );
    case "subAgentActivity":
    case "webSearch":
    case "imageView":
    case "imageGeneration":
    case "sleep":
      return result("");
    default:
      return undefined;
  }
}

/** `diff` is the file's whole text when it is added or deleted. */
export function fileChanges(change: JsonObject): FileChange[] {
  const [path = "", diff = ""] = [str(change.path), str(change.diff)];
  const { type, move_path: movedTo } = obj(change.kind);
  if (type === "add") return [{ path, change: "created", diff: unifiedDiff(path, "", diff) }];
  if (type === "delete") return [{ path, change: "deleted", diff: unifiedDiff(path, diff, "") }];
  if (typeof movedTo !== "string") return [{ path, change: "edited", diff: withHeader(path, diff) }];
  const hunks = diff.replace(/\n\nMoved to: .*$/, "");
  return [
    { path, change: "deleted" },
    { path: movedTo, change: "created", diff: withHeader(movedTo, hunks) },
  ];
}
