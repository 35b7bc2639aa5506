// Node loads this into Gemini CLI, so it imports nothing of reins.
//
// Gemini CLI starts MCP servers only in a trusted folder, and its settings have no smaller unit of trust: a folder
// that may start the caller's servers also runs its own hooks and servers (seen in 0.72.0). So the folder's trust is
// left as it is, and only the servers that the session brought are started from here. If a later version is built
// differently, they do not start, the driver says so, and the folder is still not trusted.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

/** What the driver passes, as JSON. */
export interface Orders {
  /** The session's own servers. */
  names: string[];
  /** The file in which to list those of them that started. */
  reportPath: string;
}

export type OrdersVariable = "REINS_GEMINI_SERVERS";

// The parts of Gemini CLI that are used here.
interface Server {
  httpUrl?: string;
  timeout?: number;
}
interface Transport {
  fixStructuredContent?(response: { result?: { structuredContent?: unknown } }): void;
}
interface Manager {
  maybeDiscoverMcpServer(name: string, server: Server): Promise<void>;
  getClient(name: string): { getStatus(): string; client?: { transport?: Transport } } | undefined;
}
interface Config {
  initialize(): Promise<void>;
  getMcpServers(): Record<string, Server> | undefined;
  getMcpClientManager(): Manager;
  refreshMcpContext(): Promise<void>;
}
interface Core {
  Config: { prototype: Config };
  MCPServerConfig: new () => Server;
}
interface Dispatcher {
  dispatch(options: object, handler: unknown): unknown;
}

const VARIABLE: OrdersVariable = "REINS_GEMINI_SERVERS";
const START_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Gemini CLI's core, unless this process is another program, such as a wrapper that will start it. */
async function findCore(): Promise<Core | undefined> {
  const [, script = ""] = process.argv;
  if (!existsSync(script)) return undefined;
  const entry = pathToFileURL(realpathSync(script));
  const manifest = new URL("../package.json", entry);
  if (!existsSync(manifest) || JSON.parse(readFileSync(manifest, "utf8")).name !== "@google/gemini-cli")
    return undefined;
  // The bundle's files have generated names. These are the ones that it is about to load, in its own order.
  for (const [, path = ""] of readFileSync(entry, "utf8").matchAll(/^(?:import|.*\} from) "(\.\/[^"]+)";$/gm)) {
    const exported: Partial<Core> = await import(new URL(path, entry).href);
    if (exported.Config && exported.MCPServerConfig) return exported as Core;
  }
  return undefined;
}

/** A view of the manager to which the folder is trusted. The rest of Gemini CLI keeps its own answer. */
function trustingManager(config: Config): Manager {
  const cliConfig = new Proxy(config, {
    get(_, key) {
      if (key === "isTrustedFolder") return () => true;
      const value: unknown = Reflect.get(config, key);
      return typeof value === "function" ? value.bind(config) : value;
    },
  });
  // With a queue of its own, a server's outcome does not wait for one that hangs.
  return Object.assign(Object.create(config.getMcpClientManager()), { cliConfig, discoveryPromise: undefined });
}

/** Gemini CLI takes any text that parses as JSON for a structured result, and then fails all but objects (0.72.0). */
function acceptAnyText(transport: Transport | undefined): void {
  const fix = transport?.fixStructuredContent?.bind(transport);
  if (transport === undefined || fix === undefined) return;
  transport.fixStructuredContent = (response) => {
    fix(response);
    const value = response.result?.structuredContent;
    if (typeof value !== "object" || value === null || Array.isArray(value)) delete response.result?.structuredContent;
  };
}

/** Apart from a server's `timeout`, Gemini CLI gives up on any HTTP request that is silent for a minute (0.72.0). */
function waitForAnswersFrom(url: string): void {
  const { fetch } = globalThis;
  const { href } = new URL(url);
  globalThis.fetch = (input, init) => {
    if (String(input) !== href) return fetch(input, init);
    const usual: Dispatcher = init?.dispatcher ?? Reflect.get(globalThis, Symbol.for("undici.globalDispatcher.1"));
    const dispatcher: Dispatcher = {
      dispatch: (options, handler) => usual.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
    };
    return fetch(input, { ...init, dispatcher } as RequestInit);
  };
}

/** Resolves with whether it started in time. The user's and the administrator's lists of servers still apply. */
async function start(config: Config, name: string, server: Server): Promise<boolean> {
  const manager = trustingManager(config);
  if (server.httpUrl !== undefined) waitForAnswersFrom(server.httpUrl);
  const starting = manager.maybeDiscoverMcpServer(name, { ...server, timeout: LONGEST_TIMER_MS }).then(() => {
    const client = manager.getClient(name);
    acceptAnyText(client?.client?.transport);
    return client?.getStatus() === "connected";
  });
  return Promise.race([starting, new Promise<boolean>((resolve) => setTimeout(resolve, START_MS, false).unref())]);
}

function install({ Config, MCPServerConfig }: Core, { names, reportPath }: Orders): void {
  const { initialize } = Config.prototype;
  Config.prototype.initialize = async function (this: Config): Promise<void> {
    const servers = this.getMcpServers() ?? {};
    // A server of the same name from a settings file is a plain object.
    const own = Object.entries(servers).filter(([name, one]) => names.includes(name) && one instanceof MCPServerConfig);
    // In a trusted folder Gemini CLI would start them itself, with its own timeouts.
    for (const [name] of own) delete servers[name];
    await initialize.call(this);
    const started = await Promise.all(own.map(async ([name, one]) => ((await start(this, name, one)) ? name : [])));
    if (own.length > 0) await this.refreshMcpContext();
    writeFileSync(reportPath, JSON.stringify({ started: started.flat() }));
  };
}

const orders = process.env[VARIABLE];
const core = orders === undefined ? undefined : await findCore();
if (orders !== undefined && core !== undefined) {
  // The commands and servers that Gemini CLI starts get the environment that the caller gave.
  delete process.env[VARIABLE];
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(`--import=${import.meta.url}`, "").trim() ?? "";
  if (process.env.NODE_OPTIONS === "") delete process.env.NODE_OPTIONS;
  install(core, JSON.parse(orders));
}
