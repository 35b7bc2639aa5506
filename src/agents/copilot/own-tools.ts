import type { Host, ToolOffer, ToolReply } from "../../driver/contract.ts";
import { type JsonObject, str, textOf } from "../../support/json.ts";
import type { Calls } from "./calls.ts";

/** The in-process tools as a session declares them. Copilot still raises its own prompt for each call. */
export function toolDeclarations(tools: readonly ToolOffer[]): JsonObject[] {
  return tools.map(({ directName, description, inputSchema }) => ({
    name: directName,
    description,
    parameters: inputSchema,
    defer: "never",
    // Its tools vary with the model and the account, and a clash with one that is not in our table would fail the turn.
    overridesBuiltInTool: true,
  }));
}

/** Runs the call in an `external_tool.requested` event. One for an extension's tool is left to the extension. */
export function answerToolCall(
  data: JsonObject,
  tools: readonly ToolOffer[],
  host: Host,
  calls: Calls,
): Promise<JsonObject> | undefined {
  const tool = tools.find(({ directName }) => directName === data.toolName);
  if (tool === undefined) return undefined;
  const callId = str(data.toolCallId);
  return host.calls.callTool(tool.name, data.arguments, calls.get(callId)?.ended.signal, callId).then(resultFor);
}

function resultFor({ content, isError }: ToolReply): JsonObject {
  const text = textOf(content);
  return {
    resultType: isError ? "failure" : "success",
    textResultForLlm: text,
    error: isError ? text : undefined,
    binaryResultsForLlm: content.filter(({ type }) => type === "image"),
  };
}
