import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { messageOf, ReinsError } from "../core/errors.ts";
import { parseObject } from "../support/json.ts";
import type { ModelRequest, ScriptedAgent } from "../driver/scripted.ts";
import { SCRIPTED_API_KEY, SCRIPTED_MARK } from "../driver/offline.ts";
import { type AgentName, loadDriver } from "../registry.ts";
import { loadScript } from "../script/load.ts";
import type { Script, ScriptStep } from "../script/steps.ts";
import { listenOnLoopback } from "../wire/loopback.ts";
import { Player } from "./player.ts";
import { anthropic } from "./providers/anthropic.ts";
import { chat } from "./providers/chat.ts";
import { google } from "./providers/google.ts";
import { responses } from "./providers/responses.ts";
import { respond, sendJson } from "./respond.ts";

const PROVIDERS = [anthropic, responses, chat, google];

/** Session options that point an agent at the scripted model, and at nothing of the user's. */
export interface ScriptedOptions<Agent extends AgentName = AgentName> {
  agent: Agent;
  model: string;
  /** A scratch `HOME`, the host's `PATH`, and the agent's own variables. It also serves to run `reins` itself. */
  env: Record<string, string> & { HOME: string };
  inheritEnv: false;
}

/** A model server on loopback that plays a script to real agent CLIs. */
export interface ScriptedModel extends AsyncDisposable {
  /** Every request for a reply so far, in order. */
  readonly requests: readonly ModelRequest[];
  /** Sets an agent up in a scratch HOME. Each call gives the same one, so sessions can be resumed. */
  options<Agent extends AgentName>(agent: Agent): Promise<ScriptedOptions<Agent>>;
  /** Replaces the steps that are left. */
  play(script: Script): void;
  /** Stops listening, as an endpoint that is down. The scratch HOMEs stay. */
  disconnect(): Promise<void>;
  /** Stops the server, and removes the scratch HOMEs. */
  close(): Promise<void>;
}

function playerOf(script: Script): Player {
  const needsFake = ({ fault, result, calls = [], subagent }: ScriptStep): boolean =>
    fault === "crash" || result !== undefined || [...calls, ...(subagent?.steps ?? [])].some(needsFake);
  const steps = loadScript(script);
  if (!steps.some(needsFake)) return new Player(steps);
  throw new ReinsError(
    "unsupported",
    'A model cannot crash an agent or set a call\'s "result". Use the fake agent for that.',
  );
}

/** Whether the client hung up behind its request. The second yield ends after the next look at the sockets. */
async function hasLeft(socket: Socket): Promise<boolean> {
  await yieldOnce();
  await yieldOnce();
  return !socket.readable;
}

/** Starts a scripted model. Each request gets the next step, and one too many gets an HTTP 400 that says so. */
export async function startScriptedModel(script: Script = []): Promise<ScriptedModel> {
  let player = playerOf(script);
  const requests: ModelRequest[] = [];
  const agents = new Map<string, ScriptedAgent>();
  const setUps = new Map<string, Promise<ScriptedOptions>>();
  const root = await realpath(await mkdtemp(join(tmpdir(), "scripted-model-")));

  const server = await listenOnLoopback(async (incoming, response, signal) => {
    const playerOnArrival = player;
    // The first segment of the path names the agent, which decides the names of the tools.
    const path = incoming.url?.split("?")[0] ?? "";
    const agent = agents.get(path.split("/")[1] ?? "");
    const provider = PROVIDERS.find((one) => one.path.test(path));
    const raw = await text(incoming);
    const body = parseObject(raw);
    if (/count_?tokens$/i.test(path)) return sendJson(response, 200, { input_tokens: 1, totalTokens: 1 });
    if (!agent || !provider || !body)
      return sendJson(response, 404, { error: { message: `Nothing is scripted at ${path}` } });

    const { streams, ...facts } = provider.read(body, path);
    const request = { raw, body, headers: incoming.headers, ...facts };
    requests.push(request);
    // A busy host can read an interrupted turn's request after that turn has ended, and the next one's steps are set.
    if (await hasLeft(incoming.socket)) return;
    let played: ReturnType<Player["next"]>;
    try {
      played = playerOnArrival.next(request, agent);
    } catch (error) {
      return sendJson(response, 400, provider.error(400, messageOf(error)));
    }
    await respond(response, played, { provider, streams, signal });
  });

  async function setUp(agent: AgentName): Promise<ScriptedOptions> {
    const scripted = await (await loadDriver(agent)).scripted?.();
    if (scripted === undefined)
      throw new ReinsError("unsupported", `The scripted model cannot set up the agent "${agent}".`);
    agents.set(agent, scripted);
    const home = join(root, agent);
    const { files, env } = scripted.setUp({ url: `${server.url}/${agent}`, home, apiKey: SCRIPTED_API_KEY });
    await mkdir(home);
    for (const [name, content] of Object.entries({ ...files, [SCRIPTED_MARK]: `${server.url}/` })) {
      await mkdir(dirname(join(home, name)), { recursive: true });
      await writeFile(join(home, name), content);
    }
    return {
      agent,
      model: scripted.models[0],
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
    async options<Agent extends AgentName>(agent: Agent) {
      const ready = setUps.get(agent) ?? setUp(agent);
      setUps.set(agent, ready);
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
