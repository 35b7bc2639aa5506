import { isDeepStrictEqual } from "node:util";
import type { Connection, DriverOptions } from "../../driver/driver.ts";
import { messageOf, ReinsError } from "../../core/errors.ts";
import type { ServerState } from "../../core/events.ts";
import type { Host } from "../../driver/host.ts";
import { type JsonObject, label, lookUp, obj, objects, str } from "../../support/json.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { Brake } from "./brake.ts";
import { Calls } from "./calls.ts";
import { expandPrompt } from "./commands.ts";
import { Decoder } from "./decoder.ts";
import { attachmentsFor, visionFor } from "./images.ts";
import { excludedTools, openSession, sessionSettings } from "./opening.ts";
import { providerCredential, providerFrom } from "./account/provider.ts";
import { answerEvent, answerRequest } from "./requests.ts";
import { type SessionRequest, Turns } from "./turns.ts";
import { usersDenyRules } from "./user-rules.ts";

const PROTOCOL_VERSION = 3;
const NATIVE_MODES = ["interactive", "plan", "autopilot"];
const PASSES_GATE_BY = /^session\.(shell\.exec|tools\.execute|permissions\.(setApproveAll|setMode|handlePending))/;
const SERVER_STATUS: Record<string, ServerState["status"]> = {
  connected: "connected",
  pending: "pending",
  failed: "failed",
  "needs-auth": "needs_auth",
};

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { env } = options;
  const info: Connection["info"] = { sessionId: "" };
  const calls = new Calls();
  const decoder = new Decoder(info, calls, host.emit);
  const request: SessionRequest = (method, params) => rpc.request(method, { sessionId: info.sessionId, ...params });
  const turns = new Turns(request);
  const context = { options, host, calls, turns, brake: options.capped ? new Brake(host) : undefined };
  const rpc: RpcPeer = new RpcPeer(host.signal, {
    onRequest: (method, params) => answerRequest(method, params, context),
    onNotification: (method, params) => (method === "session.event" ? onEvent(params) : undefined),
  });

  function onEvent({ sessionId, event }: JsonObject): void {
    const [type = "", data, agentId] = [str(obj(event).type), obj(obj(event).data), str(obj(event).agentId)];
    decoder.decode(type, data, agentId);
    context.brake?.watch(type, data, agentId);
    if (agentId === undefined) turns.watch(type, data);
    const answer = answerEvent(type, data, context);
    answer?.result
      .then((result) => rpc.request(answer.method, { sessionId, requestId: data.requestId, result }))
      .catch((error: unknown) => host.lose(`Copilot CLI took no answer to its ${type}: ${messageOf(error)}`));
  }

  rpc.connect(
    await host.launch({
      args: ["--headless", "--stdio", "--no-auto-update"],
      framing: "content-length",
      env: {
        // With a provider of the user's own, it does not start without this.
        COPILOT_MODEL: options.model ?? env.COPILOT_MODEL,
        // Copilot's prompts are the second line behind the hook, so they stay on.
        COPILOT_ALLOW_ALL: host.policy.mode === "native" ? env.COPILOT_ALLOW_ALL : undefined,
      },
      onFrame: (frame) => rpc.receive(frame),
    }),
  );
  const hello = await rpc.request("connect", {}, UNTIMED);
  // An unknown field is ignored in silence, so another protocol might drop the hook without a word.
  if (hello.protocolVersion !== PROTOCOL_VERSION) {
    const versions = `version ${label(hello.protocolVersion)} of its protocol, and reins knows ${PROTOCOL_VERSION}`;
    throw new ReinsError(
      "start_failed",
      `Copilot CLI speaks ${versions}. Update reins, or install a version that it tests.`,
    );
  }

  const { provider, credential, usualModel } = host.observe("environment", () => ({
    provider: providerFrom(env, host.hide),
    credential: providerCredential(env),
    usualModel: env.COPILOT_MODEL,
  }));
  // The server does not apply the model and effort in the user's settings (seen in 1.0.102).
  const { settings } = await rpc.request("user.settings.get", {});
  const preferred = (key: string): string | undefined => {
    const { value, isDefault } = obj(obj(settings)[key]);
    return options.history || isDefault === true ? undefined : str(value);
  };
  const model = options.model ?? (usualModel || preferred("model"));
  const reasoningEffort = options.effort ?? preferred("effortLevel");
  const modelCapabilities = provider && visionFor(options);
  const chosen = { provider, model, reasoningEffort, modelCapabilities };
  const opened = await openSession(rpc, options, { ...sessionSettings(options, host), ...chosen });
  const sessionId = str(opened.sessionId);
  if (sessionId === undefined) throw new ReinsError("start_failed", "Copilot CLI opened a session without an id.");
  Object.assign(info, {
    sessionId,
    agentVersion: str(hello.version),
    model: str(obj(opened.modelState).modelId) ?? model,
  });

  const denied = usersDenyRules(obj(settings));
  if (denied.length > 0) await request("session.permissions.configure", { rules: { approved: [], denied } });
  const [{ servers }, login, required] = await Promise.all([
    request("session.mcp.list"),
    provider ? undefined : rpc.request("auth.getStatus", {}),
    request("session.permissions.setRequired", { required: true }),
  ]);
  if (required.success !== true) {
    throw new ReinsError("start_failed", "Copilot CLI did not agree to send its permission requests to reins.");
  }
  host.emit({
    type: "session_started",
    ...info,
    mcpServers: objects(servers).map(({ name, status }) => ({
      name: str(name) ?? "",
      status: lookUp(SERVER_STATUS, status) ?? "disabled",
    })),
    credentialSource: provider ? credential : str(login?.authType),
  });

  let excluded = excludedTools(options, host.policy);
  return {
    info,
    prompt({ text, expand, images }) {
      calls.clear();
      return turns.run(async () => {
        const attachments = await attachmentsFor(images, info.model, request);
        const message = expand ? await expandPrompt(text, request, host.emit) : { prompt: text };
        return message && { ...message, attachments };
      });
    },
    steer: (text) => turns.steer(text),
    interrupt: () => turns.interrupt(),
    async close() {
      await request("session.destroy");
    },
    async control(method, params) {
      if (PASSES_GATE_BY.test(method)) {
        throw new ReinsError("unsupported", `"${method}" would pass the gate by. Use a prompt, or setMode.`);
      }
      return rpc.call(method, method.startsWith("session.") ? { sessionId, ...params } : params);
    },
    async setModel(modelId) {
      await request("session.model.switchTo", { modelId, reasoningEffort, modelCapabilities });
      info.model = modelId;
    },
    async setMode(mode = "interactive") {
      if (!NATIVE_MODES.includes(mode)) {
        const known = NATIVE_MODES.join(", ");
        throw new ReinsError("invalid_options", `Copilot CLI has no mode "${mode}". Use one of: ${known}.`);
      }
      const next = excludedTools(options, host.policy);
      if (!isDeepStrictEqual(next, excluded)) await request("session.options.update", { excludedTools: next });
      excluded = next;
      await request("session.mode.set", { mode });
    },
    contextUsage: async () => decoder.context,
    async listModels() {
      // The account's own list needs a login, which a provider of the user's own does without.
      const { models } = await rpc.request(provider ? "models.getBuiltInCatalog" : "models.list", {});
      return objects(models).map(({ id, name }) => ({ id: str(id) ?? "", displayName: str(name) }));
    },
  };
}
