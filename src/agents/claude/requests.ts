import type { Host } from "../../driver/contract.ts";
import { readElicitation, readQuestion } from "../../driver/kit/requests.ts";
import { type JsonObject, lookUp, obj, objects, str } from "../../support/json.ts";
import type { McpToolServer } from "../../wire/mcp-server.ts";
import type { Checkpoints } from "./checkpoints.ts";
import type { Gate } from "./gate/gate.ts";
import { TOOLS, toCall } from "./tools.ts";

const GATE = "reins-gate";
const BEFORE_MODEL = "reins-budget";
/** As long as a timer can run: the wait for a person is bounded by `timeouts.permissionMs` alone. */
export const GATE_TIMEOUT_SECONDS = 2_000_000;

/** For `initialize`. Without `onFailure`, a callback that fails lets the call run. */
export function hookCallbacks(capped: boolean): JsonObject {
  return {
    PreToolUse: [{ hookCallbackIds: [GATE], timeout: GATE_TIMEOUT_SECONDS, onFailure: "block" }],
    ...(capped && { PostToolBatch: [{ hookCallbackIds: [BEFORE_MODEL] }] }),
  };
}

interface Context {
  host: Host;
  gate: Gate;
  signal: AbortSignal;
  /** The call that started each subagent, by the subagent's id. */
  taskCalls: ReadonlyMap<unknown, string | undefined>;
  toolServers: ReadonlyMap<unknown, McpToolServer>;
  checkpoints: Checkpoints | undefined;
}

/** Answers one of Claude Code's control requests. */
export async function answerRequest(request: JsonObject, context: Context): Promise<JsonObject> {
  const { host, gate, signal, checkpoints } = context;
  switch (request.subtype) {
    case "hook_callback": {
      if (request.callback_id === BEFORE_MODEL) return (await checkpoints?.beforeModel()) ? {} : { continue: false };
      const input = obj(request.input);
      gate.arrive(input);
      if (checkpoints) await checkpoints.beforeTool(input.agent_id === undefined);
      // A subagent's hook can come before the frame that shows its call.
      return gate.answer(input, context.taskCalls.get(input.agent_id), signal);
    }
    case "mcp_message": {
      const server = context.toolServers.get(request.server_name);
      if (server === undefined) throw new Error(`Unknown MCP server: ${str(request.server_name)}`);
      // A notification is a control request too, and needs an answer.
      return {
        mcp_response: (await server.answer(obj(request.message), signal)) ?? { jsonrpc: "2.0", id: 0, result: {} },
      };
    }
    case "can_use_tool":
      return permissionPrompt(request, host, signal);
    case "elicitation":
      return elicitation(request, host, signal);
    case "request_user_dialog": {
      const answer = await host.user.showDialog(
        { kind: str(request.dialog_kind) ?? "", payload: request.payload },
        signal,
      );
      return answer.action === "complete"
        ? { behavior: "completed", result: answer.result }
        : { behavior: "cancelled" };
    }
    default:
      host.events.emit({ type: "native", unrecognized: `control_request/${str(request.subtype)}` });
      throw new Error(`Unsupported control request: ${str(request.subtype)}`);
  }
}

export function elicitation(request: JsonObject, host: Host, signal: AbortSignal): Promise<JsonObject> {
  return host.user.elicit(readElicitation(request, request.mcp_server_name, request.requested_schema), signal);
}

export async function permissionPrompt(request: JsonObject, host: Host, signal: AbortSignal): Promise<JsonObject> {
  const call = toCall(request.tool_use_id, request.tool_name, request.input);
  if (call.nativeTool === "AskUserQuestion") {
    const questions = objects(call.nativeInput.questions).map((one) => readQuestion(one, one.multiSelect));
    const given = await host.user.ask(questions, signal);
    if (given === undefined) return { behavior: "deny", message: "The user did not answer. Go on without an answer." };
    const answers = Object.fromEntries(questions.map(({ question }, index) => [question, given[index]?.join(", ")]));
    return { behavior: "allow", updatedInput: { ...call.nativeInput, answers } };
  }
  const needsPerson = request.requires_user_interaction === true;
  const verdict = await host.calls.approve(call, { signal, needsPerson, suggestions: suggestedRules(request) });
  if (verdict.decision === "deny") return { behavior: "deny", message: verdict.reason };
  return { behavior: "allow", updatedInput: verdict.nativeInput ?? call.nativeInput };
}

function suggestedRules(request: JsonObject): string[] {
  const updates = objects(request.permission_suggestions).filter(
    ({ type, behavior }) => type === "addRules" && behavior === "allow",
  );
  return updates
    .flatMap(({ rules }) => objects(rules))
    .flatMap(({ toolName, ruleContent }) => {
      const tool = lookUp(TOOLS, toolName)?.tool ?? str(toolName);
      // Claude Code begins an absolute path with two slashes.
      const pattern = str(ruleContent)?.replace(/^\/\//, "/");
      if (tool === undefined || (pattern !== undefined && !/^(bash|edit|read|web_fetch)$/.test(tool))) return [];
      return pattern === undefined ? tool : `${tool}(${pattern})`;
    });
}
