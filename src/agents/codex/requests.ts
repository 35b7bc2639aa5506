import { isDeepStrictEqual } from "node:util";
import type { Host, NativeCall, ToolOffer } from "../../driver/contract.ts";
import { readElicitation, readQuestion } from "../../driver/kit/requests.ts";
import { type JsonObject, obj, objects, str, strings } from "../../support/json.ts";
import { callTool } from "./host-tools.ts";

interface Context {
  host: Host;
  /** The calls that passed the hook, by id. */
  calls: ReadonlyMap<string, NativeCall>;
  tools: readonly ToolOffer[];
  signal: AbortSignal;
}

/** Answers one of Codex's requests, or returns nothing for a method that reins does not know. */
export function answerRequest(method: string, params: JsonObject, context: Context): Promise<JsonObject> | undefined {
  switch (method) {
    case "item/commandExecution/requestApproval":
    case "item/fileChange/requestApproval":
      return approveItem(method, params, context);
    case "item/permissions/requestApproval":
      return approveWiderSandbox(params, context);
    case "item/tool/call":
      return callTool(params, context.tools, context.host, context.signal);
    case "item/tool/requestUserInput":
      return askUser(params, context);
    case "mcpServer/elicitation/request":
      return elicit(params, context);
    default:
      context.host.events.emit({ type: "native", unrecognized: method });
      return undefined;
  }
}

async function approveItem(method: string, params: JsonObject, context: Context): Promise<JsonObject> {
  const callId = str(params.itemId) ?? "";
  const nativeTool = method.includes("fileChange") ? "apply_patch" : "Bash";
  const call = context.calls.get(callId) ?? {
    callId,
    nativeTool,
    nativeInput: { command: params.command },
    cwd: str(params.cwd),
  };
  const prefix = strings(params.proposedExecpolicyAmendment);
  const suggestions =
    prefix.length > 0 && prefix.every((word) => /^[\w./=-]+$/.test(word)) ? [`bash(${prefix.join(" ")} *)`] : [];
  return { decision: (await approves(call, context, suggestions)) ? "accept" : "decline" };
}

/** An approval has no field for changed input, so only input that the hook has already changed can run. */
async function approves(call: NativeCall, { host, signal }: Context, suggestions?: string[]): Promise<boolean> {
  return (await host.calls.approve(call, { signal, suggestions, fixedInput: true })).decision === "allow";
}

async function approveWiderSandbox(params: JsonObject, context: Context): Promise<JsonObject> {
  const callId = str(params.itemId) ?? "";
  const call = context.calls.get(callId) ?? {
    callId,
    nativeTool: "request_permissions",
    nativeInput: obj(params.permissions),
  };
  return { permissions: (await approves(call, context)) ? params.permissions : {}, scope: "turn" };
}

async function askUser(params: JsonObject, { host, signal }: Context): Promise<JsonObject> {
  const asked = objects(params.questions);
  const questions = asked.map((one) => readQuestion(one, false));
  const given = await host.user.ask(questions, signal);
  return { answers: Object.fromEntries((given ?? []).map((answers, index) => [asked[index]?.id, { answers }])) };
}

async function elicit(params: JsonObject, context: Context): Promise<JsonObject> {
  const server = str(params.serverName) ?? "";
  const meta = obj(params._meta);
  if (meta.codex_approval_kind !== "mcp_tool_call")
    return context.host.user.elicit(readElicitation(params, server, params.requestedSchema), context.signal);
  // The request names no call, so it is the latest to that server, with these arguments if there is one.
  const toServer = [...context.calls.values()].filter(({ nativeTool }) => nativeTool.startsWith("mcp__"));
  const plain = (name: string): string => name.replace(/\W/g, "_");
  const candidates = toServer.filter(({ nativeTool }) => plain(nativeTool).startsWith(`mcp__${plain(server)}__`));
  const call =
    candidates.findLast(({ nativeInput }) => isDeepStrictEqual(nativeInput, meta.tool_params)) ?? candidates.at(-1);
  return { action: call !== undefined && (await approves(call, context)) ? "accept" : "decline" };
}
