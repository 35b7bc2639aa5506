import { capabilities, listSessions, ReinsError, type SessionOptions, version } from "../../index.ts";
import { type JsonObject, obj } from "../../support/json.ts";
import { serverTable, sessionFolder } from "./bounds.ts";
import type { Client } from "./client.ts";
import { type Opening, PARAMS, parse, promptParts } from "./requests.ts";
import { Thread } from "./thread.ts";

const PROTOCOL_VERSION = 1;

type Method = (params: JsonObject, signal: AbortSignal) => Promise<JsonObject>;

/** The agent's side of ACP. */
export class Agent {
  readonly #options: SessionOptions & { cwd: string };
  readonly #client: Client;
  readonly #startsClientServers: boolean;
  /** The sessions that the client can name. */
  readonly #threads = new Map<string, Thread>();
  /** Those, and the ones that are opening or closing. */
  readonly #all = new Set<Thread>();
  /** The ids that are being loaded. */
  readonly #loading = new Set<string>();

  constructor(options: SessionOptions & { cwd: string }, client: Client, startsClientServers: boolean) {
    this.#options = options;
    this.#client = client;
    this.#startsClientServers = startsClientServers;
  }

  readonly methods: Readonly<Record<string, Method>> = {
    initialize: (params) => this.#initialize(params),
    "session/new": async (params, signal) => {
      const thread = this.#create(parse(PARAMS.opening, params));
      await this.#open(thread, undefined, signal);
      // The client learns the id from the reply, which must come first.
      setImmediate(() => thread.release());
      return { sessionId: thread.id, ...thread.settings.state };
    },
    "session/load": (params, signal) => this.#reopen(params, true, signal),
    "session/resume": (params, signal) => this.#reopen(params, false, signal),
    "session/list": (params, signal) => this.#list(params, signal),
    "session/close": async (params) => {
      await this.#close(this.#thread(parse(PARAMS.ofSession, params).sessionId));
      return {};
    },
    "session/prompt": async (params, signal) => {
      const { sessionId, prompt } = parse(PARAMS.prompt, params);
      return { stopReason: await this.#thread(sessionId).prompt(promptParts(prompt), signal) };
    },
    "session/set_mode": async (params) => {
      const { sessionId, modeId } = parse(PARAMS.mode, params);
      await this.#thread(sessionId).set("mode", modeId);
      return {};
    },
    "session/set_config_option": async (params) => {
      const { sessionId, configId, value } = parse(PARAMS.setting, params);
      const thread = this.#thread(sessionId);
      await thread.set(configId, value);
      return { configOptions: thread.settings.configOptions };
    },
  };

  cancel(sessionId: unknown): void {
    this.#threads.get(sessionId as string)?.cancel();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#all].map((thread) => this.#close(thread)));
  }

  async #initialize(params: JsonObject): Promise<JsonObject> {
    this.#client.capabilities = obj(parse(PARAMS.initialize, params).clientCapabilities);
    const can = await capabilities(this.#options.agent);
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "reins", title: `reins (${this.#options.agent})`, version },
      authMethods: [],
      agentCapabilities: {
        loadSession: can.readSession.supported && can.resume.supported,
        promptCapabilities: { image: can.images.supported, embeddedContext: true },
        mcpCapabilities: { http: this.#startsClientServers },
        sessionCapabilities: {
          close: {},
          ...(can.listSessions.supported && { list: {} }),
          ...(can.resume.supported && { resume: {} }),
        },
      },
    };
  }

  #create({ cwd, mcpServers }: Opening): Thread {
    const options = { ...this.#options, cwd: sessionFolder(this.#options, cwd) };
    const servers = mcpServers ?? [];
    // Of two servers with one name the later wins, which is the operator's.
    if (servers.length > 0 && this.#startsClientServers)
      options.mcpServers = [serverTable(servers), options.mcpServers ?? []].flat();
    const thread = new Thread(options, this.#client);
    // Editors send their servers to every agent, so a refusal would make the server useless there.
    if (servers.length > 0 && !this.#startsClientServers) {
      const names = servers.map(({ name }) => name).join(", ");
      thread.notice(`The editor's MCP servers (${names}) were not started. To start them, add --client-mcp.`);
    }
    return thread;
  }

  async #open(thread: Thread, ...how: Parameters<Thread["open"]>): Promise<void> {
    this.#client.channel.ended.throwIfAborted();
    this.#all.add(thread);
    try {
      await thread.open(...how);
    } catch (error) {
      await this.#close(thread);
      throw error;
    }
    this.#threads.set(thread.id, thread);
  }

  async #reopen(params: JsonObject, replays: boolean, signal: AbortSignal): Promise<JsonObject> {
    const { sessionId: id, ...opening } = parse(PARAMS.reopening, params);
    const thread = this.#create(opening);
    if (this.#loading.has(id)) throw new ReinsError("session_in_use", `The session ${id} is being loaded already.`);
    this.#loading.add(id);
    try {
      // An agent's session has one writer at a time.
      const open = this.#threads.get(id);
      if (open) await this.#close(open);
      await this.#open(thread, { id, replays }, signal);
    } finally {
      this.#loading.delete(id);
    }
    thread.release();
    return thread.settings.state;
  }

  async #list(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const cwd = parse(PARAMS.list, params).cwd ?? this.#options.cwd;
    const entries = await listSessions({ ...this.#options, cwd: sessionFolder(this.#options, cwd), signal });
    return { sessions: entries.map(({ id, title, updatedAt }) => ({ sessionId: id, cwd, title, updatedAt })) };
  }

  async #close(thread: Thread): Promise<void> {
    if (this.#threads.get(thread.id) === thread) this.#threads.delete(thread.id);
    await thread.close().finally(() => this.#all.delete(thread));
  }

  #thread(sessionId: string): Thread {
    const thread = this.#threads.get(sessionId);
    if (thread !== undefined) return thread;
    throw new ReinsError("session_not_found", `The session ${sessionId} is not open. Load it, or start a new one.`);
  }
}
