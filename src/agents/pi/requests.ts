import type { Host } from "../../driver/contract.ts";
import { absolutePath } from "../../driver/tool-table.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, label, parseObject, str } from "../../support/json.ts";
import type { Changes } from "./changes.ts";
import { NAMES } from "./extension.ts";
import { type Surroundings, toCall } from "./tools.ts";

const DIALOGS = ["select", "confirm", "input", "editor"];
const NOTICES = ["notify", "setStatus", "setWidget", "setTitle", "set_editor_text"];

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
    const { name, input, callId } = parseObject(str(frame.placeholder) ?? "") ?? {};
    return context.host.calls
      .callTool(label(name), input, undefined, str(callId))
      .then((reply) => ({ value: JSON.stringify(reply) }));
  }
  if (kind === "input" && frame.title === NAMES.budget) {
    return context.host.calls.mayCallModel().then((may) => ({ value: String(may) }));
  }
  if (NOTICES.includes(kind)) return undefined;
  // A newer kind may wait for an answer, and Pi ignores one that nothing waits for.
  if (!DIALOGS.includes(kind)) return Promise.resolve({ cancelled: true });
  return context.host.user.showDialog({ kind, payload }).then((answer) => {
    if (answer.action === "cancel") return { cancelled: true };
    return kind === "confirm" ? { confirmed: answer.result === true } : { value: answer.result };
  });
}

/** Pi has no approvals of its own, so a call that is left to it runs. */
async function decide(frame: JsonObject, { host, around, changes }: RequestContext): Promise<JsonObject> {
  const call = toCall(frame, around);
  const verdict = await host.calls.gate(call);
  if (verdict.decision === "deny") return { reason: verdict.reason };
  const input = verdict.nativeInput;
  const approved = input === undefined ? call : toCall({ ...frame, input }, around);
  const [given, meant] = [str(input?.path), approved.nativeInput.path];
  if (given !== undefined && meant !== given && meant !== absolutePath(given, around)) {
    throw new Error(`Pi would take the changed path "${given}" for another file. Give a plain absolute path.`);
  }
  changes.expect(approved, host);
  if (host.sandbox === undefined || call.nativeTool !== "bash") return { allow: true, input };
  // Pi's setting for the shell lives only in the user's file.
  return { allow: true, input: { ...input, command: host.sandbox.lineFor(label(approved.nativeInput.command)) } };
}
