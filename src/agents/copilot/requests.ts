import type { DriverOptions } from "../../driver/driver.ts";
import type { Host } from "../../driver/host.ts";
import { isObject, type JsonObject, obj, str, strings } from "../../support/json.ts";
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

/** Some requests come as events, and are answered by calling a method. */
export function answerEvent(
  type: string,
  data: JsonObject,
  { options, host, calls }: RequestContext,
): { method: string; result: Promise<unknown> } | undefined {
  if (type === "permission.requested" && data.resolvedByHook !== true) {
    const result = answerPermission(data, host, calls);
    return { method: "session.permissions.handlePendingPermissionRequest", result };
  }
  if (type === "external_tool.requested") {
    const result = answerToolCall(data, options.tools, host, calls);
    return result && { method: "session.tools.handlePendingToolCall", result };
  }
  if (type !== "elicitation.requested") return undefined;
  const result = host.elicit({
    server: str(data.elicitationSource) ?? "copilot",
    message: str(data.message) ?? "",
    schema: isObject(data.requestedSchema) ? data.requestedSchema : undefined,
    url: str(data.url),
  });
  return { method: "session.ui.handlePendingElicitation", result };
}

/** The other hooks get no opinion, but Copilot waits for them. */
async function passHook(hookType: unknown, input: JsonObject, { brake, turns }: RequestContext): Promise<JsonObject> {
  await brake?.hold(hookType, input);
  if (input.agentId === undefined) await turns.hold(hookType);
  return {};
}

async function answerQuestion(params: JsonObject, host: Host): Promise<JsonObject> {
  const choices = strings(params.choices);
  const options = choices.map((label) => ({ label }));
  const answers = await host.askUser([{ question: str(params.question) ?? "", options, multiple: false }]);
  const answer = answers?.[0]?.join(", ") ?? "The user declined to answer. Go on with your best judgement.";
  return { answer, wasFreeform: !choices.includes(answer) };
}

async function answerPlan(host: Host, calls: Calls): Promise<JsonObject> {
  const known = calls.named("exit_plan_mode").at(-1);
  if (known === undefined) return { approved: false, feedback: "No call asked to leave plan mode." };
  const verdict = await host.approve(known.call, { needsPerson: true, fixedInput: true });
  return verdict.decision === "allow"
    ? { approved: true, selectedAction: "interactive" }
    : { approved: false, feedback: verdict.reason };
}
