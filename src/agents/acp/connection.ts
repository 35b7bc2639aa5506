import type { ReinsError } from "../../core/errors.ts";
import type { Connection, DriverOptions, Host, Prompt } from "../../driver/contract.ts";
import { assertMode } from "../../driver/kit/failures.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { isSpent } from "../../driver/kit/usage.ts";
import { asReinsError } from "../../support/errors.ts";
import { type JsonObject, obj, str } from "../../support/json.ts";
import { say, startFailed, unsupported } from "../../support/problems.ts";
import { settlesWithin } from "../../support/waiting.ts";
import { serveTools } from "../../tools/over-mcp.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { Blocks } from "./blocks.ts";
import { Calls } from "./calls.ts";
import { endingOf, promptFailure } from "./failures.ts";
import { greet, openSession } from "./opening.ts";
import type { Profile } from "./profile.ts";
import { Selector } from "./selector.ts";
import { serverList } from "./servers.ts";
import { Meter } from "./usage.ts";

const QUIET = /^(user_message_chunk|(available_commands|session_info|current_mode|config_option|usage)_update)$/;
const CANCEL_AGAIN_MS = 500;

/** The protocol cannot mark text as literal. A zero-width space before it keeps the agent from seeing a command. */
function contentOf({ text, expand, images }: Prompt): JsonObject[] {
  const texts = !expand && /^\s*[/$!]/.test(text) ? ["\u200b", text] : [text];
  return [...texts.filter(Boolean).map((one) => ({ type: "text", text: one })), ...images.map((one) => ({ ...one }))];
}

/** Starts an agent that speaks the Agent Client Protocol, and opens one session on it. */
export async function connect(options: DriverOptions, host: Host, profile: Profile = {}): Promise<Connection> {
  const blocks = new Blocks(host.events.emit);
  const calls = new Calls(host, profile, options.tools);
  const meter = new Meter(options.history === undefined);
  let selectors: { model: Selector; mode: Selector } | undefined;
  let sessionId: string | undefined;
  let running: Promise<JsonObject> | undefined;

  function decode(update: JsonObject): void {
    const kind = str(update.sessionUpdate) ?? "";
    if (kind === "usage_update") meter.update(update, running !== undefined);
    if (kind === "config_option_update") for (const one of Object.values(selectors ?? {})) one.update(update);
    // What comes outside a turn is mostly history, played back when a session is loaded.
    if (running === undefined || profile.intercept?.(update, blocks)) return;
    if (kind === "agent_message_chunk" || kind === "agent_thought_chunk") {
      const text = str(obj(update.content).text) ?? "";
      blocks.add(kind === "agent_message_chunk" ? "text" : "thinking", text, str(update.messageId));
    } else if (kind === "tool_call" || kind === "tool_call_update") {
      if (kind === "tool_call") blocks.end();
      calls.update(update);
    } else if (kind === "plan") {
      host.events.emit({ type: "plan", items: planItems(update.entries, "content") });
    } else if (!QUIET.test(kind)) {
      host.events.emit({ type: "native", unrecognized: kind });
    }
  }

  const rpc = new RpcPeer(host.signal, {
    onRequest(method, params, signal) {
      if (method !== "session/request_permission") return undefined;
      blocks.end();
      return calls.decide(params, signal);
    },
    onNotification(method, params) {
      if (method === "$/cancel_request") rpc.withdraw(params.requestId);
      if (method === "session/update" && (sessionId ?? params.sessionId) === params.sessionId)
        decode(obj(params.update));
    },
  });
  const servers = { ...options.mcpServers, ...(await serveTools(options.tools, host)) };
  rpc.connect(await host.process.launch({ args: [], ...profile.launch, onFrame: (frame) => rpc.receive(frame) }));
  const hello = await greet(rpc);
  const mcpServers = serverList(servers, hello, profile.literal);
  const storedId = await profile.prepare?.(rpc);
  const history = storedId === undefined ? options.history : { id: storedId, fork: false };
  const session = await openSession(rpc, hello, { cwd: options.cwd, history, mcpServers });
  sessionId = str(session.sessionId);
  if (sessionId === undefined) throw startFailed("The agent opened a session without an id.");

  selectors = { model: new Selector(rpc, "model", session), mode: new Selector(rpc, "mode", session) };
  const { model, mode } = selectors;
  const baseMode = profile.baseMode ?? mode.current;
  if (baseMode !== undefined && baseMode !== mode.current) await mode.set(baseMode);
  if (options.model !== undefined && options.model !== model.current) {
    await model.set(options.model).catch((error: unknown) => {
      throw asReinsError(error, "model_not_found", say`The agent refused the {model} option`);
    });
  }
  const info = {
    sessionId,
    agentVersion: str(obj(hello.agentInfo).version),
    get model(): string | undefined {
      return model.current;
    },
  };
  const started = profile.startedServers?.();
  host.events.emit({
    type: "session_started",
    ...info,
    mcpServers: Object.keys(servers).map((name) => {
      return { name, status: started === undefined ? "pending" : started.includes(name) ? "connected" : "failed" };
    }),
    credentialSource: profile.credentialSource,
  });

  function endTurn(reply: JsonObject): ReinsError | undefined {
    running = undefined;
    blocks.end();
    if (profile.endTurn) return profile.endTurn(reply, blocks);
    const usage = meter.take(reply);
    if (isSpent(usage)) host.events.emit({ type: "usage", model: model.current ?? "unknown", usage });
    return undefined;
  }

  return {
    info,
    async prompt(prompt) {
      if (prompt.images.length > 0 && obj(obj(hello.agentCapabilities).promptCapabilities).image !== true) {
        throw unsupported("This agent takes no images over ACP. Send text alone.");
      }
      calls.beginTurn();
      running = rpc.request("session/prompt", { sessionId, prompt: contentOf(prompt) }, UNTIMED);
      const reply = await running.catch((error: unknown) => {
        endTurn({});
        throw error instanceof RequestError ? (profile.failure ?? promptFailure)(error) : error;
      });
      const hidden = endTurn(reply);
      if (hidden !== undefined) throw hidden;
      return endingOf(reply.stopReason);
    },
    async interrupt() {
      calls.cancelling = true;
      const turn = running;
      if (turn === undefined) return;
      // An agent that has not yet begun the turn ignores a cancel.
      do rpc.notify("session/cancel", { sessionId });
      while (!(await settlesWithin(turn, CANCEL_AGAIN_MS)));
    },
    control: (method, params) => rpc.call(method, params),
    setModel: (next) => model.set(next),
    async setMode(nativeMode) {
      if (nativeMode !== undefined) mode.assertOffered();
      assertMode(
        "The agent",
        nativeMode,
        mode.choices.map(({ id }) => id),
      );
      profile.checkMode?.(nativeMode);
      const next = nativeMode ?? baseMode;
      if (next !== undefined) await mode.set(next);
      calls.nativeMode = nativeMode;
    },
    contextUsage: async () => meter.context,
    async listModels() {
      model.assertOffered();
      return model.choices;
    },
  };
}
