import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../driver/host.ts";
import { type JsonObject, label, parseObject, str } from "../../support/json.ts";
import { absolutePath } from "../../driver/tool-table.ts";
import type { Changes } from "./changes.ts";
import { NAMES } from "./names.ts";
import { type Surroundings, toCall } from "./tools.ts";

const DIALOGS = ["select", "confirm", "input", "editor"];

export interface RequestContext {
  host: Host;
  around: Surroundings;
  changes: Changes;
}

/** Answers an `extension_ui_request`, or returns `undefined` for a notice that takes no answer. */
export function answerRequest(frame: JsonObject, context: RequestContext): Promise<JsonObject> | undefined {
  const { type, id, method, ...payload } = frame;
  const kind = str(method) ?? "";
  if (kind === "input" && frame.title === NAMES.gate) {
    return decide(parseObject(str(frame.placeholder) ?? "") ?? {}, context)
      .catch((error: unknown) => ({ reason: `This call could not be checked, so it is denied: ${messageOf(error)}` }))
      .then((verdict) => ({ value: JSON.stringify(verdict) }));
  }
  if (kind === "input" && frame.title === NAMES.tool) {
    const { name, input } = parseObject(str(frame.placeholder) ?? "") ?? {};
    return context.host.callTool(label(name), input).then((reply) => ({ value: JSON.stringify(reply) }));
  }
  if (kind === "input" && frame.title === NAMES.budget) {
    return context.host.mayCallModel().then((may) => ({ value: String(may) }));
  }
  if (!DIALOGS.includes(kind)) return undefined;
  return context.host.showDialog({ kind, payload }).then((answer) => {
    if (answer.action === "cancel") return { cancelled: true };
    return kind === "confirm" ? { confirmed: answer.result === true } : { value: answer.result };
  });
}

/** Pi has no approvals of its own, so a call that is left to it runs. */
async function decide(frame: JsonObject, { host, around, changes }: RequestContext): Promise<JsonObject> {
  const call = toCall(frame, around);
  const verdict = await host.gate(call);
  if (verdict.decision === "deny") return { reason: verdict.reason };
  const input = verdict.nativeInput;
  const approved = input === undefined ? call : toCall({ ...frame, input }, around);
  const [given, meant] = [str(input?.path), approved.nativeInput.path];
  if (given !== undefined && meant !== given && meant !== absolutePath(given, around)) {
    throw new Error(`Pi would take the changed path "${given}" for another file. Give a plain absolute path.`);
  }
  changes.expect(approved, host);
  return { allow: true, input };
}
