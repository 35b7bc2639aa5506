// The parts of Gemini CLI that are used here.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";

export interface Server {
  httpUrl?: string;
  timeout?: number;
}
export interface Transport {
  fixStructuredContent?(response: { result?: { structuredContent?: unknown } }): void;
}
export interface Manager {
  maybeDiscoverMcpServer(name: string, server: Server): Promise<void>;
  getClient(name: string): { getStatus(): string; client?: { transport?: Transport } } | undefined;
}
export interface Config {
  storage: { getProjectTempDir(): string };
  initialize(): Promise<void>;
  getSessionId(): string;
  getMcpServers(): Record<string, Server> | undefined;
  getMcpClientManager(): Manager;
  refreshMcpContext(): Promise<void>;
  isBrowserLaunchSuppressed(): boolean;
  isInteractive(): boolean;
}
export interface ModelRequest {
  model: string;
  contents: { parts?: { text?: string }[] }[];
}
export interface Generator {
  config: Config;
  generateContent(request: ModelRequest, ...rest: unknown[]): Promise<{ usageMetadata?: Record<string, number> }>;
  generateContentStream(request: ModelRequest, ...rest: unknown[]): Promise<unknown>;
}
export interface Core {
  Config: { prototype: Config };
  MCPServerConfig: new () => Server;
  LoggingContentGenerator?: { prototype: Generator };
}

const USED: (keyof Config)[] = ["initialize", "getMcpServers", "getMcpClientManager", "refreshMcpContext"];

/** Gemini CLI's core, unless this process is another program, such as a wrapper that will start it. */
export async function findCore(): Promise<Core | undefined> {
  const [, script = ""] = process.argv;
  if (!existsSync(script)) return undefined;
  const entry = pathToFileURL(realpathSync(script));
  const manifest = new URL("../package.json", entry);
  if (!existsSync(manifest) || JSON.parse(readFileSync(manifest, "utf8")).name !== "@google/gemini-cli")
    return undefined;
  // The bundle's files have generated names. These are the ones that it is about to load, in its own order.
  for (const [, path = ""] of readFileSync(entry, "utf8").matchAll(/^(?:import|.*\} from) "(\.\/[^"]+)";$/gm)) {
    const exported: Partial<Core> = await import(new URL(path, entry).href);
    const patched = exported.Config?.prototype;
    if (patched && USED.every((name) => name in patched) && exported.MCPServerConfig) return exported as Core;
  }
  return undefined;
}
