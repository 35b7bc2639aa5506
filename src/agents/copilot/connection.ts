import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Connection, DriverOptions, Host, ServerState } from "../../driver/contract.ts";
import { assertMode, shellRefused } from "../../driver/kit/failures.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, label, lookUp, obj, objects, str } from "../../support/json.ts";
import { startFailed, unsupported } from "../../support/problems.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { providerCredential, providerFrom } from "./account/provider.ts";
import { RetryLog } from "./account/retry-log.ts";
import { Brake } from "./brake.ts";
import { Calls } from "./calls.ts";
import { expandPrompt } from "./commands.ts";
import { Decoder } from "./decoder.ts";
import { rethrow } from "./failures.ts";
import { attachmentsFor, visionFor } from "./images.ts";
import { excludedTools, openSession, ownPlaces, sessionSettings, usersDenyRules } from "./opening.ts";
import { answerEvent, answerRequest } from "./requests.ts";
import { Todos } from "./todos.ts";
import { type SessionRequest, Turns } from "./turns.ts";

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
  const log = new RetryLog(host.events.emit);
  const decoder = new Decoder(info, calls, host.events.emit);
  const request: SessionRequest = (method, params) => rpc.request(method, { sessionId: info.sessionId, ...params });
  const turns = new Turns(request, log);
  const todos = new Todos(request, host);
  const context = { options, host, calls, turns, log, brake: options.capped ? new Brake(host) : undefined };
  const rpc: RpcPeer = new RpcPeer(host.signal, {
    onRequest: (method, params) => answerRequest(method, params, context),
    onNotification: (method, params) => (method === "session.event" ? onEvent(params) : undefined),
  });

  function onEvent({ sessionId, event }: JsonObject): void {
    const [type = "", data, agentId] = [str(obj(event).type), obj(obj(event).data), str(obj(event).agentId)];
    decoder.decode(type, data, agentId);
    log.watch(type);
    if (type === "session.todos_changed") todos.read();
    context.brake?.watch(type, data, agentId);
    if (agentId === undefined) turns.watch(type, data);
    const answer = answerEvent(type, data, context);
    answer?.fields
      .then((fields) => rpc.request(answer.method, { sessionId, requestId: data.requestId, ...fields }))
      .catch((error: unknown) => host.process.lose(`Copilot CLI took no answer to its ${type}: ${messageOf(error)}`));
  }

  rpc.connect(
    await host.process.launch({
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
    throw startFailed(`Copilot CLI speaks ${versions}. Update reins, or install a version that it tests.`);
  }

  const { provider, credential, usualModel } = host.process.observe("environment", () => ({
    provider: providerFrom(env, host.events.hide),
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
  // By default it saves a long output in the temporary folder, among everyone's files.
  const outputDir = dirname(await host.process.privateFile("output/.keep", ""));
  const chosen = { provider, model, reasoningEffort, modelCapabilities, largeOutput: { outputDir } };
  const opened = await openSession(rpc, options, { ...sessionSettings(options, host), ...chosen }).catch(rethrow);
  const sessionId = str(opened.sessionId);
  if (sessionId === undefined) throw startFailed("Copilot CLI opened a session without an id.");
  Object.assign(info, {
    sessionId,
    agentVersion: str(hello.version),
    model: str(obj(opened.modelState).modelId) ?? model,
  });
  const folder = str(opened.workspacePath);
  if (folder !== undefined) log.belongsTo(sessionId, folder);
  for (const place of ownPlaces(outputDir, folder, options.home)) host.events.emit({ type: "own_place", ...place });

  // Copilot puts these between bash and the command, so its own bash runs the wrapper as a script (seen in 1.0.102).
  const shell = host.sandbox && { processFlags: [host.sandbox.shell, "--norc", "--noprofile"] };
  if (shell && (await request("session.options.update", { shell })).success !== true) throw shellRefused("Copilot CLI");
  const denied = usersDenyRules(obj(settings));
  if (denied.length > 0) await request("session.permissions.configure", { rules: { approved: [], denied } });
  const [{ servers }, login, required] = await Promise.all([
    request("session.mcp.list"),
    provider ? undefined : rpc.request("auth.getStatus", {}),
    request("session.permissions.setRequired", { required: true }),
  ]);
  if (required.success !== true) {
    throw startFailed("Copilot CLI did not agree to send its permission requests to reins.");
  }
  host.events.emit({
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
      return turns
        .run(async () => {
          const attachments = await attachmentsFor(images, info.model, request);
          const message = expand ? await expandPrompt(text, request, host.events.emit) : { prompt: text };
          return message && { ...message, attachments };
        })
        .finally(() => todos.reported);
    },
    steer: (text) => turns.steer(text),
    interrupt: () => turns.interrupt(),
    async close() {
      await request("session.destroy");
    },
    async control(method, params) {
      if (PASSES_GATE_BY.test(method)) {
        throw unsupported(`"${method}" would pass the gate by. Use a prompt, or setMode.`);
      }
      return rpc.call(method, method.startsWith("session.") ? { sessionId, ...params } : params);
    },
    async setModel(modelId) {
      await request("session.model.switchTo", { modelId, reasoningEffort, modelCapabilities }).catch(rethrow);
      info.model = modelId;
    },
    async setMode(mode = "interactive") {
      assertMode("Copilot CLI", mode, NATIVE_MODES);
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
