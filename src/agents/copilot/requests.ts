import type { Host } from "../../core/host.ts";
import { isObject, type JsonObject, obj, str, strings } from "../../core/json.ts";
import type { Calls } from "./calls.ts";
import { answerHook, answerPermission } from "./gate.ts";

/** Answers a request from Copilot, or returns `undefined` for an unknown method. */
export function answerRequest(
  method: string,
  params: JsonObject,
  host: Host,
  calls: Calls,
): Promise<JsonObject> | undefined {
  switch (method) {
    case "hooks.invoke":
      if (params.hookType !== "preToolUse") return Promise.resolve({});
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
  host: Host,
  calls: Calls,
): { method: string; result: Promise<unknown> } | undefined {
  if (type === "permission.requested" && data.resolvedByHook !== true) {
    const result = answerPermission(data, host, calls);
    return { method: "session.permissions.handlePendingPermissionRequest", result };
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
