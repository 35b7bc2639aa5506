// Gemini CLI starts MCP servers only in a trusted folder, and its settings have no smaller unit of trust: a folder
// that may start the caller's servers also runs its own hooks and servers (seen in 0.72.0). So the folder's trust is
// left as it is, and only the servers that the session brought are started from here. If a later version is built
// differently, they do not start, the driver says so, and the folder is still not trusted.
import { writeFileSync } from "node:fs";
import type { Config, Core, Manager, Server, Transport } from "./core.ts";

export interface ServerOrders {
  /** The session's own servers. */
  names: string[];
  /** The file in which to list those of them that started. */
  reportPath: string;
}

interface Dispatcher {
  dispatch(options: object, handler: unknown): unknown;
}

const START_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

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

export function startOwnServers({ Config, MCPServerConfig }: Core, { names, reportPath }: ServerOrders): void {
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
