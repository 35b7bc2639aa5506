import { ReinsError } from "../../core/errors.ts";
import type { Connection, DriverOptions, Host, ServerState } from "../../driver/contract.ts";
import { assertMode, imagesUnseen, shellRefused } from "../../driver/kit/failures.ts";
import { type JsonObject, label, lookUp, obj, objects, str } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import { Calls } from "./calls.ts";
import { Client } from "./client.ts";
import { Decoder } from "./decoder.ts";
import { saysGateLost } from "./failures.ts";
import { GateServer } from "./gate/gate.ts";
import { lockBehind } from "./locked-database.ts";
import { findModel, type Model, readModels } from "./models.ts";
import { promptRequest } from "./prompts.ts";
import { Requests } from "./requests.ts";
import { launchServer } from "./start/launch.ts";
import { openSession } from "./start/session-opening.ts";
import { prepareStandIn } from "./start/stand-in.ts";
import { Turns } from "./turns.ts";

const MCP_STATES: Readonly<Record<string, ServerState["status"]>> = {
  connected: "connected",
  disabled: "disabled",
  needs_auth: "needs_auth",
  needs_client_registration: "needs_auth",
};

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { cwd, effort, trustProject } = options;
  const standIn = host.process.observe("stand-in", () => prepareStandIn(options));
  const calls = new Calls(host);
  const gate = new GateServer(options, host, calls, standIn);
  const endpoint = await host.process.serve((request) => gate.handle(request));
  const directory = trustProject ? cwd : standIn;
  const client = new Client(await launchServer(options, host, endpoint, directory), directory, host);

  // A fork copies its history as events, so the stream is opened after it.
  const session = await openSession(client, options, standIn, host).catch(async (error: unknown) => {
    throw (await lockBehind(error, options, host)) ?? error;
  });
  const sessionId = label(session.id);
  const [health, providers, mcpServers] = await Promise.all([
    client.get("/global/health"),
    client.get("/config/providers"),
    listMcpServers(client, calls),
  ]);
  const configured = gate.guard(sessionId, client.directory);
  if (host.sandbox && obj(await client.get("/config")).shell !== host.sandbox.shell) throw shellRefused("OpenCode");
  const models = readModels(providers, host.events.hide);
  let model = options.model === undefined ? undefined : findModel(models, options.model);
  let agent: string | undefined;

  const { providerID, id: modelID } = obj(session.model);
  const info: Connection["info"] = {
    sessionId,
    agentVersion: str(obj(health).version),
    model: model?.id ?? (modelID === undefined ? configured.model : `${label(providerID)}/${label(modelID)}`),
  };
  const currentModel = (): Model | undefined => models.find(({ id }) => id === info.model);
  let checkedModel: Model | undefined;
  /** OpenCode ignores an effort that the model does not have. */
  function checkEffort(): void {
    const current = currentModel();
    if (effort === undefined || current === undefined || current === checkedModel) return;
    checkedModel = current;
    if (current.variants.includes(effort)) return;
    const message = `The effort ${effort} is ignored: OpenCode's levels for ${current.id} are: ${current.variants.join(", ") || "none"}.`;
    host.events.warn(message);
  }
  host.events.emit({
    type: "session_started",
    ...info,
    mcpServers,
    credentialSource: currentModel()?.credentialSource,
  });

  const decoder = new Decoder(info, calls, host.events.emit);
  const requests = new Requests(host, client, calls);
  const turns = new Turns(client, sessionId);
  await client.listen((frame) => {
    const [type = "", event] = [str(frame.type), obj(frame.properties)];
    if (saysGateLost(type, event))
      return host.process.lose("OpenCode lost its connection to the gate, so it was stopped.");
    decoder.decode(type, event);
    if (type === "message.part.delta") return;
    requests.watch(type, event);
    turns.watch(type, event);
    if (type === "message.updated") checkEffort();
  });

  let refusal: ReinsError | undefined;
  gate.session = {
    catchUp: () => client.catchUp(),
    countEarly: (callId, usage) => decoder.countEarly(callId, usage, models),
    // Only OpenCode knows which model a prompt goes to: a mode or a command may name its own.
    refuseImages(name) {
      if (models.find(({ id }) => id === name)?.seesImages === false) refusal = imagesUnseen(name);
      return refusal?.message;
    },
  };

  return {
    info,
    async prompt(prompt) {
      const context = { client, host, places: options };
      calls.inTurn = true;
      try {
        return await turns.run(promptRequest(prompt, { model, agent, variant: effort }, context));
      } catch (error) {
        throw refusal ?? error;
      } finally {
        refusal = undefined;
        decoder.reset();
        calls.reset();
      }
    },
    steer: (text) => turns.steer(text),
    reportsCost: async (name) => models.some(({ id, modelID, price }) => price && [id, modelID].includes(name)),
    interrupt: () => turns.interrupt(),
    close: () => client.dispose(),
    async control(method, params) {
      const reply = await rawRequest(client, method, params);
      // A server that is added must be known, or its tools would escape the rules that name it.
      if (/ \/mcp/.test(method)) await listMcpServers(client, calls);
      return reply;
    },
    async setModel(name) {
      model = findModel(models, name);
    },
    async setMode(name) {
      if (name !== undefined) await checkMode(client, name);
      if (turns.running && name !== agent) {
        throw new ReinsError(
          "turn_in_progress",
          "OpenCode cannot change its own mode during a turn. Await the turn, or interrupt it, first.",
        );
      }
      agent = name;
    },
    contextUsage: async () => ({ usedTokens: decoder.usedTokens, maxTokens: currentModel()?.contextTokens }),
    listModels: async () => models.map(({ id, displayName }) => ({ id, displayName })),
  };
}

async function listMcpServers(client: Client, calls: Calls): Promise<ServerState[]> {
  const states = obj(await client.get("/mcp"));
  calls.mcpServers = Object.keys(states);
  return calls.mcpServers.map((name) => ({ name, status: lookUp(MCP_STATES, obj(states[name]).status) ?? "failed" }));
}

/** OpenCode's modes are its primary agents. */
async function checkMode(client: Client, mode: string): Promise<void> {
  const agents = objects(await client.get("/agent")).filter((one) => one.mode !== "subagent" && !one.hidden);
  assertMode(
    "OpenCode",
    mode,
    agents.map(({ name }) => name),
  );
}

/** `params` is the query of a GET, and the body of anything else. */
async function rawRequest(client: Client, method: string, params: JsonObject): Promise<unknown> {
  const [, verb, path] = /^(GET|POST|PUT|PATCH|DELETE) (\/[!-~]*)$/.exec(method) ?? [];
  if (verb === undefined || path === undefined) {
    throw unsupported(`OpenCode takes a method and a path, such as "GET /agent", not "${method}".`);
  }
  if (verb !== "GET") return client.call(verb, path, params);
  const query = new URLSearchParams(
    Object.entries(params).map(([name, value]) => [name, String(value)] as [string, string]),
  );
  return client.get(query.size === 0 ? path : `${path}${path.includes("?") ? "&" : "?"}${query}`);
}
