import type { DriverOptions, Host } from "../../driver/contract.ts";
import { readElicitation } from "../../driver/kit/requests.ts";
import { type JsonObject, lookUp, obj, str, strings } from "../../support/json.ts";
import type { RetryLog } from "./account/retry-log.ts";
import type { Brake } from "./brake.ts";
import type { Calls } from "./calls.ts";
import { answerHook, answerPermission } from "./gate.ts";
import { answerToolCall } from "./own-tools.ts";
import type { Turns } from "./turns.ts";

export interface RequestContext {
  options: DriverOptions;
  host: Host;
  calls: Calls;
  turns: Turns;
  log: RetryLog;
  /** Only in a session with a cap. */
  brake: Brake | undefined;
}

/** Answers a request from Copilot, or returns `undefined` for an unknown method. */
export function answerRequest(
  method: string,
  params: JsonObject,
  context: RequestContext,
): Promise<JsonObject> | undefined {
  const { host, calls } = context;
  switch (method) {
    case "hooks.invoke":
      if (params.hookType !== "preToolUse") return passHook(params.hookType, obj(params.input), context);
      return answerHook(obj(params.input), host, calls).then((output) => ({ output }));
    case "userInput.request":
      return answerQuestion(params, host);
    case "exitPlanMode.request":
      return answerPlan(host, calls);
    default:
      return undefined;
  }
}

/** The requests that reins always declines, each with the method that answers it and its way to say no. */
const DECLINED: Readonly<Record<string, readonly [string, JsonObject]>> = {
  // At a plan's limit it offers another model, and waits for ever (seen in 1.0.102).
  "auto_mode_switch.requested": ["session.ui.handlePendingAutoModeSwitch", { response: "no" }],
  "session_limits_exhausted.requested": [
    "session.ui.handlePendingSessionLimitsExhausted",
    { response: { action: "cancel" } },
  ],
  "sampling.requested": ["session.ui.handlePendingSampling", {}],
  "mcp.oauth_required": ["session.mcp.oauth.handlePendingRequest", { result: { kind: "cancelled" } }],
  "mcp.headers_refresh_required": [
    "session.mcp.headers.handlePendingHeadersRefreshRequest",
    { result: { kind: "none" } },
  ],
  "command.queued": ["session.commands.respondToQueuedCommand", { result: { handled: false } }],
};

interface EventAnswer {
  method: string;
  fields: Promise<JsonObject>;
}

const withResult = (method: string, result: Promise<unknown>): EventAnswer => ({
  method,
  fields: result.then((value) => ({ result: value })),
});

/** Some requests come as events, and are answered by calling a method. */
export function answerEvent(
  type: string,
  data: JsonObject,
  { options, host, calls }: RequestContext,
): EventAnswer | undefined {
  const declined = lookUp(DECLINED, type);
  if (declined) return { method: declined[0], fields: Promise.resolve(declined[1]) };
  if (type === "permission.requested" && data.resolvedByHook !== true) {
    const result = answerPermission(data, host, calls);
    return withResult("session.permissions.handlePendingPermissionRequest", result);
  }
  if (type === "external_tool.requested") {
    const result = answerToolCall(data, options.tools, host, calls);
    return result && withResult("session.tools.handlePendingToolCall", result);
  }
  if (type !== "elicitation.requested") return undefined;
  const result = host.user.elicit(readElicitation(data, data.elicitationSource ?? "copilot", data.requestedSchema));
  return withResult("session.ui.handlePendingElicitation", result);
}

/** The other hooks get no opinion, but Copilot waits for them. */
async function passHook(
  hookType: unknown,
  input: JsonObject,
  { brake, turns, log }: RequestContext,
): Promise<JsonObject> {
  if (hookType === "errorOccurred") await log.requestFailed(input);
  await brake?.hold(hookType, input);
  if (input.agentId === undefined) await turns.hold(hookType);
  return {};
}

async function answerQuestion(params: JsonObject, host: Host): Promise<JsonObject> {
  const choices = strings(params.choices);
  const options = choices.map((label) => ({ label }));
  const answers = await host.user.ask([{ question: str(params.question) ?? "", options, multiple: false }]);
  const answer = answers?.[0]?.join(", ") ?? "The user declined to answer. Go on with your best judgement.";
  return { answer, wasFreeform: !choices.includes(answer) };
}

async function answerPlan(host: Host, calls: Calls): Promise<JsonObject> {
  const known = calls.named("exit_plan_mode").at(-1);
  if (known === undefined) return { approved: false, feedback: "No call asked to leave plan mode." };
  const verdict = await host.calls.approve(known.call, { needsPerson: true, fixedInput: true });
  return verdict.decision === "allow"
    ? { approved: true, selectedAction: "interactive" }
    : { approved: false, feedback: verdict.reason };
}
