import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { loadDriver } from "../api/registry.ts";
import type { ScriptedModel, ScriptedOptions } from "../core/entries/testing.ts";
import type { ModelRequest, Script, ScriptStep } from "../core/script.ts";
import type { AgentName } from "../core/types.ts";
import type { ScriptedAgent } from "../driver/contract.ts";
import { SCRIPTED_API_KEY, SCRIPTED_MARK, SUBSCRIPTION_MARK } from "../driver/offline.ts";
import type { ScriptedSubscription } from "../driver/scripted.ts";
import { loadScript } from "../script/load.ts";
import { messageOf } from "../support/errors.ts";
import { type JsonObject, parseObject } from "../support/json.ts";
import { refuse, unsupported } from "../support/problems.ts";
import { oneOf, problemsWith } from "../support/schema.ts";
import { type LoopbackServer, listenOnLoopback } from "../wire/loopback.ts";
import { Player } from "./player.ts";
import { anthropic } from "./providers/anthropic.ts";
import { chat } from "./providers/chat.ts";
import { codeAssist } from "./providers/code-assist.ts";
import { google } from "./providers/google.ts";
import { responses } from "./providers/responses.ts";
import { respond, sendJson } from "./respond.ts";

const PROVIDERS = [anthropic, responses, chat, google, codeAssist];

function playerOf(script: Script): Player {
  const needsFake = ({ fault, result, calls = [], subagent }: ScriptStep): boolean =>
    fault === "crash" || result !== undefined || [...calls, ...(subagent?.steps ?? [])].some(needsFake);
  const steps = loadScript(script);
  if (!steps.some(needsFake)) return new Player(steps);
  throw unsupported('A model cannot crash an agent or set a call\'s "result". Use the fake agent for that.');
}

/** Whether the client hung up behind its request. The second yield ends after the next look at the sockets. */
async function hasLeft(socket: Socket): Promise<boolean> {
  await yieldOnce();
  await yieldOnce();
  return !socket.readable;
}

/**
 * Starts a local model server for real agent CLIs. Each request gets the next step of the script. A request after the
 * last step gets HTTP status 400.
 */
export async function startScriptedModel(script: Script = []): Promise<ScriptedModel> {
  let player = playerOf(script);
  const requests: ModelRequest[] = [];
  const agents = new Map<string, { agent: ScriptedAgent; plan: ScriptedSubscription | undefined }>();
  const setUps = new Map<string, Promise<ScriptedOptions>>();
  const root = await realpath(await mkdtemp(join(tmpdir(), "scripted-model-")));

  const server: LoopbackServer = await listenOnLoopback(async (incoming, response, signal) => {
    const playerOnArrival = player;
    // The first segment of the path names the agent, which decides the names of the tools.
    const path = incoming.url?.split("?")[0] ?? "";
    const name = path.split("/")[1] ?? "";
    const { agent, plan } = agents.get(name) ?? {};
    const provider = PROVIDERS.find((one) => one.path.test(path));
    const raw = await text(incoming);
    const body = parseObject(raw);
    if (/count_?tokens$/i.test(path)) return sendJson(response, 200, { input_tokens: 1, totalTokens: 1 });
    const served = serve(agent ? [name] : [...agents.keys()], agent ? path.slice(name.length + 1) : path, body ?? {});
    if (served !== undefined) return sendJson(response, 200, served);
    if (!agent || !provider || !body)
      return sendJson(response, 404, { error: { message: `Nothing is scripted at ${path}` } });

    const { streams, ...facts } = provider.read(body, path);
    const request = { raw, body, headers: incoming.headers, ...facts };
    requests.push(request);
    // A busy host can read an interrupted turn's request after that turn has ended, and the next one's steps are set.
    if (await hasLeft(incoming.socket)) return;
    let played: ReturnType<Player["next"]>;
    try {
      played = playerOnArrival.next(request, agent, plan);
    } catch (error) {
      return sendJson(response, 400, provider.error(400, messageOf(error)));
    }
    await respond(response, played, { provider, streams, signal });
  });

  /** What a plan's service answers. Some clients keep only the origin of its address, so their path names no agent. */
  function serve(names: string[], path: string, body: JsonObject): unknown {
    const answers = names.map((name) => agents.get(name)?.plan?.serve?.({ path, body, url: `${server.url}/${name}` }));
    return answers.find((answer) => answer !== undefined);
  }

  async function setUp(agent: AgentName, name: string): Promise<ScriptedOptions> {
    const scripted = await (await loadDriver(agent)).scripted?.();
    if (scripted === undefined) throw unsupported(`The scripted model cannot set up the agent "${agent}".`);
    const plan = name === agent ? undefined : scripted.subscription;
    if (name !== agent && plan === undefined)
      throw unsupported(`The scripted model has no subscription for "${agent}".`);
    agents.set(name, { agent: scripted, plan });
    const home = join(root, name);
    const { files, env } = (plan ?? scripted).setUp({ url: `${server.url}/${name}`, home, apiKey: SCRIPTED_API_KEY });
    await mkdir(home);
    const marks = { [SCRIPTED_MARK]: `${server.url}/`, ...(plan && { [SUBSCRIPTION_MARK]: "" }) };
    for (const [path, content] of Object.entries({ ...files, ...marks })) {
      await mkdir(dirname(join(home, path)), { recursive: true });
      await writeFile(join(home, path), content);
    }
    return {
      agent,
      model: plan?.model ?? scripted.models[0],
      env: { PATH: process.env.PATH ?? "", ...env, HOME: home },
      inheritEnv: false,
    };
  }

  async function close(): Promise<void> {
    await server.close();
    await rm(root, { recursive: true, force: true, maxRetries: 5 });
  }

  return {
    requests,
    async options<Agent extends AgentName>(agent: Agent, { login = "api-key" }: { login?: string | undefined } = {}) {
      refuse(problemsWith(oneOf(["api-key", "subscription"]), login, ["login"]));
      const name = login === "api-key" ? agent : `${agent}-${login}`;
      const ready = setUps.get(name) ?? setUp(agent, name);
      setUps.set(name, ready);
      return structuredClone(await ready) as ScriptedOptions<Agent>;
    },
    play(next) {
      player = playerOf(next);
    },
    disconnect: server.close,
    close,
    [Symbol.asyncDispose]: close,
  };
}
