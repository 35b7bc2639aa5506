import { ReinsError } from "../../core/errors.ts";
import type { SessionStore, StoredItem, StorePlace } from "../../driver/contract.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { isObject, type JsonObject, label, obj, parseObject, str } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { Blocks } from "./blocks.ts";
import { mergeUpdate } from "./calls.ts";
import { AUTH_REQUIRED, wordsOf } from "./failures.ts";
import { greet, listedSessions } from "./opening.ts";
import type { CallState } from "./profile.ts";
import { describeByKind, resultOf } from "./tools.ts";

/** Translates the updates with which an agent plays a session back. */
export class Playback {
  readonly #items: StoredItem[] = [];
  readonly #blocks = new Blocks((event) => void this.#items.push(event));
  readonly #calls = new Map<string, CallState>();
  #prompt: { text: string; messageId: unknown } | undefined;

  take(update: JsonObject): void {
    const { sessionUpdate: kind, messageId } = update;
    const text = str(obj(update.content).text) ?? "";
    if (kind === "user_message_chunk") {
      if (this.#prompt === undefined || this.#prompt.messageId !== messageId) this.end();
      this.#prompt = { text: (this.#prompt?.text ?? "") + text, messageId };
    } else if (kind === "agent_message_chunk" || kind === "agent_thought_chunk") {
      this.#endPrompt();
      this.#blocks.add(kind === "agent_message_chunk" ? "text" : "thinking", text, str(messageId));
    } else if (kind === "tool_call" || kind === "tool_call_update" || kind === "plan") {
      this.#endPrompt();
      this.#blocks.end();
      if (kind === "plan") return void this.#items.push({ type: "plan", items: planItems(update.entries, "content") });
      const state = mergeUpdate(this.#calls, update);
      if (state.fields.status !== "completed" && state.fields.status !== "failed") return;
      this.#calls.delete(state.callId);
      this.#items.push({ type: "tool_call", ...describeByKind(state, []) }, resultOf(state));
    }
  }

  /** Ends the turn, and gives all items so far. */
  end(): StoredItem[] {
    this.#endPrompt();
    this.#blocks.end();
    for (const state of this.#calls.values()) this.#items.push({ type: "tool_call", ...describeByKind(state, []) });
    this.#calls.clear();
    return this.#items;
  }

  #endPrompt(): void {
    if (this.#prompt)
      this.#items.push({ type: "prompt", text: this.#prompt.text.replace(/^\u200b/, ""), cut: undefined });
    this.#prompt = undefined;
  }
}

async function connect(place: StorePlace, onUpdate?: (params: JsonObject) => void): Promise<[RpcPeer, JsonObject]> {
  let rpc: RpcPeer | undefined;
  const program = await place.launch({
    args: place.args,
    cwd: place.cwd,
    onLine: (line) => rpc?.receive(obj(parseObject(line))),
  });
  rpc = new RpcPeer(program.signal, {
    onRequest: () => undefined,
    onNotification: (method, params) => (method === "session/update" ? onUpdate?.(params) : undefined),
  });
  rpc.connect((frame) => program.write(JSON.stringify(frame)));
  return [rpc, obj((await greet(rpc)).agentCapabilities)];
}

export const sessions: SessionStore = {
  async *list(place) {
    const [rpc, { sessionCapabilities }] = await connect(place);
    if (!isObject(obj(sessionCapabilities).list)) throw unsupported("This agent cannot list its sessions over ACP.");
    for (const { sessionId, title, updatedAt } of await listedSessions(rpc, place.cwd))
      yield { id: label(sessionId), updatedAt: Date.parse(str(updatedAt) ?? "") || 0, name: str(title) };
  },

  async read(place, sessionId) {
    const playback = new Playback();
    const [rpc, { loadSession }] = await connect(place, (params) => {
      if (params.sessionId === sessionId) playback.take(obj(params.update));
    });
    if (loadSession !== true) throw unsupported("This agent cannot play a session back over ACP.");
    try {
      await rpc.request("session/load", { sessionId, cwd: place.cwd, mcpServers: [] }, UNTIMED);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (error.code === AUTH_REQUIRED) throw new ReinsError("auth", wordsOf(error));
      // Agents give no one code for an unknown id.
      return undefined;
    }
    return { cwd: place.cwd, items: playback.end() };
  },
};
