import type { AgentEvent, Answers, PermissionDecision, Question } from "../../index.ts";
import { compact, isObject, type JsonObject, obj, str, strings } from "../../support/json.ts";
import { UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import type { Channel, Stdio } from "../kit/stdio.ts";
import { describeCall, diffContent } from "./tool-calls.ts";

export type RequestEvent = Extract<AgentEvent, { type: "permission_request" }>;

/** There is no "always": an approval holds for one call, as it was asked. */
const CHOICES = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

/** The editor, as a session sees it. */
export class Client {
  /** What it declared in `initialize`. */
  capabilities: JsonObject = {};
  readonly reword: Stdio["reword"];
  readonly channel: Channel;
  readonly #peer: RpcPeer;
  readonly #log: Stdio["log"];

  constructor(peer: RpcPeer, channel: Channel, { log, reword }: Stdio) {
    this.#peer = peer;
    this.#log = log;
    this.channel = channel;
    this.reword = reword;
  }

  get showsForms(): boolean {
    return isObject(obj(this.capabilities.elicitation).form);
  }

  update(sessionId: string, update: JsonObject): void {
    this.#peer.notify("session/update", { sessionId, update });
  }

  /** Only a client that declares notices may be sent one. Editors keep stderr as the agent's log. */
  notice(sessionId: string, title: string): void {
    this.#log(title);
    if (isObject(obj(this.capabilities.session).notices))
      this.update(sessionId, { sessionUpdate: "notice", severity: "warning", title });
  }

  /** Anything but the choice to allow is a denial. */
  async approve(sessionId: string, request: RequestEvent, cwd: string): Promise<PermissionDecision> {
    const toolCall = { ...describeCall(request, cwd), title: request.displayName, content: diffContent(request.diff) };
    const params = { sessionId, toolCall, options: CHOICES };
    const { outcome, optionId } = obj(
      (await this.#peer.request("session/request_permission", params, UNTIMED)).outcome,
    );
    return { decision: outcome === "selected" && optionId === "allow" ? "allow" : "deny" };
  }

  /** Puts the agent's questions to the user as one form. */
  async ask(sessionId: string, questions: readonly Question[]): Promise<Answers | undefined> {
    const keys = questions.map((_, index) => `answer${index + 1}`);
    const properties = Object.fromEntries(questions.map((question, index) => [keys[index], fieldOf(question)]));
    const message = questions.map(({ question }) => question).join("\n");
    const requestedSchema = { type: "object", properties, required: keys };
    const params = { sessionId, mode: "form", message, requestedSchema };
    const { action, content } = await this.#peer.request("elicitation/create", params, UNTIMED);
    if (action !== "accept") return undefined;
    return keys.map((key) => str(obj(content)[key]) ?? strings(obj(content)[key]));
  }
}

function fieldOf({ question, header, options, multiple }: Question): JsonObject {
  const about = { title: header ?? question, description: question };
  const choices = options.map(({ label, description }) => compact({ const: label, title: label, description }));
  if (choices.length === 0) return { type: "string", ...about };
  return multiple
    ? { type: "array", ...about, items: { anyOf: choices } }
    : { type: "string", ...about, oneOf: choices };
}
