// OpenCode loads this module into its own process, so it imports nothing of reins at run time.
// It calls every export as a plugin, so there is only one.

import { createHash } from "node:crypto";
import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type {
  CallRuling,
  GateLost,
  MessageRules,
  PluginLink,
  PluginSettings,
  ServerConfig,
  SessionTools,
  ToolOutcome,
} from "./plugin-protocol.ts";

type Json = Record<string, unknown>;

type Permissions = Record<string, string | Record<string, string>>;

interface AgentConfig {
  mode?: string;
  prompt?: string;
  permission?: Permissions;
}

interface Config {
  model?: string;
  default_agent?: string;
  permission?: Permissions;
  agent?: Record<string, AgentConfig>;
  mcp?: Record<string, ServerConfig>;
}

interface CustomTool {
  description: string;
  args: Json;
  execute(args: Json, context: { callID?: string; abort: AbortSignal }): Promise<ToolOutcome>;
}

interface Hooks {
  tool: Record<string, CustomTool>;
  "tool.definition"(input: { toolID: string }, output: { description: string; jsonSchema?: Json }): Promise<void>;
  "chat.params"(): Promise<void>;
  config(config: Config): Promise<void>;
  "chat.message"(
    input: { sessionID: string },
    output: { message: { tools?: Record<string, boolean>; model?: Json }; parts: Json[] },
  ): Promise<void>;
  "experimental.chat.system.transform"(input: { sessionID?: string }, output: { system: string[] }): Promise<void>;
  "tool.execute.before"(
    input: { tool: string; sessionID: string; callID: string },
    output: { args: Json },
  ): Promise<void>;
  "shell.env"(input: unknown, output: { env: Record<string, string> }): Promise<void>;
}

/** A reply that is silent for so long will not come to its usage. */
const BROKEN_STREAM_MS = 60_000;

const GATE_LOST: GateLost = "The connection to the permission gate was lost, so this is denied.";
/** The shell tool's description sends the model here for temporary work, in every project (seen in 1.19.5). */
const SHARED_SCRATCH = join(tmpdir(), "opencode");

let link: PluginLink | undefined;
let delegations: Map<unknown, Promise<unknown>> | undefined;

/** Reads the link, and takes the secrets out of the environment that shells and MCP servers inherit. */
function takeLink(): PluginLink {
  const taken: PluginLink = JSON.parse(process.env.REINS_OPENCODE ?? "");
  for (const name of ["REINS_OPENCODE", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME"])
    delete process.env[name];
  return taken;
}

async function askHost<Reply>(
  { url, token }: PluginLink,
  path: string,
  body: Json,
  signal?: AbortSignal,
): Promise<Reply> {
  // Bun's fetch gives up after five minutes, and sends a request again when a reused connection is cut.
  const once = { timeout: false, keepalive: false, signal: signal ?? null };
  try {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body), ...once });
    return (await response.json()) as Reply;
  } catch {
    throw new Error(signal?.aborted ? "The call was interrupted." : GATE_LOST);
  }
}

function customTool(host: PluginLink, description: string): CustomTool {
  return {
    description,
    // A schema here would have every property required, so it is given in "tool.definition".
    args: {},
    async execute(_, { callID, abort }) {
      const outcome = await askHost<ToolOutcome>(host, "/tool", { callID }, abort);
      if (outcome.isError) throw new Error(outcome.output);
      return outcome;
    },
  };
}

/**
 * OpenCode reports a model call only once its tools have ended, and no hook comes sooner (seen in 1.19.5).
 * A subagent would start with its parent's call uncounted. So the usage is read as it passes through the
 * AI SDK's streams, where it has one shape for every provider. Returns it by the id of the `task` call.
 */
function watchDelegations(): Map<unknown, Promise<unknown>> {
  const usageByCall = new Map<unknown, Promise<unknown>>();
  const streams = new WeakMap<
    object,
    { usage: Promise<unknown>; end(usage?: unknown): void; silence: NodeJS.Timeout }
  >();
  const { prototype } = TransformStreamDefaultController;
  const { enqueue } = prototype;
  prototype.enqueue = function (chunk) {
    let stream = streams.get(this);
    stream?.silence.refresh();
    // The provider's own stream is the first to see a call, and the only one where its input is still text.
    const delegates = chunk?.type === "tool-call" && /^task$/i.test(chunk.toolName) && typeof chunk.input === "string";
    if (delegates && !usageByCall.has(chunk.toolCallId)) {
      if (stream === undefined) {
        let end!: (usage?: unknown) => void;
        const usage = new Promise((resolve) => (end = resolve));
        stream = { usage, end, silence: setTimeout(end, BROKEN_STREAM_MS) };
        streams.set(this, stream);
      }
      usageByCall.set(chunk.toolCallId, stream.usage);
    }
    if (chunk?.type === "finish") stream?.end(chunk.usage);
    enqueue.call(this, chunk);
  };
  return usageByCall;
}

/** A folder for this project alone. There is none if another user has made it or its parent, or has put a link there. */
function makeScratch(cwd: string): string | undefined {
  const folder = join(SHARED_SCRATCH, createHash("sha256").update(cwd).digest("hex").slice(0, 12));
  try {
    for (const path of [SHARED_SCRATCH, folder]) {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      const stats = lstatSync(path);
      if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return undefined;
    }
    return folder;
  } catch {
    return undefined;
  }
}

/** An image of the caller's. What OpenCode attaches for an @file has a name. */
function isInlineImage({ type, url, filename, synthetic }: Json): boolean {
  return type === "file" && String(url).startsWith("data:image/") && filename === undefined && !synthetic;
}

function replacePrompts(config: Config, prompt: string): void {
  const agents = config.agent ?? {};
  const primary = Object.keys(agents).filter((name) => agents[name]?.mode === "primary");
  for (const name of ["build", "plan", config.default_agent ?? "build", ...primary]) {
    agents[name] = { ...agents[name], prompt };
  }
  config.agent = agents;
}

/** Makes the user's rules mean in a stand-in what they mean in the checkout, where paths are relative to its root. */
function adoptCheckout(config: Config, cwd: string): void {
  config.permission ??= {};
  for (const { permission = {} } of [config, ...Object.values(config.agent ?? {})]) {
    for (const tool of ["read", "edit"]) {
      const rules = permission[tool];
      if (typeof rules !== "object") continue;
      const anywhere = Object.entries(rules).flatMap(([pattern, action]) => {
        const paths = action === "allow" ? `*${cwd.slice(1)}/${pattern}` : `*/${pattern}`;
        return [pattern, paths].map((key) => [key, action]);
      });
      permission[tool] = Object.fromEntries(anywhere);
    }
  }
}

/** Keeps OpenCode's rules for external directories from applying to these. */
function admitFolders(config: Config, folders: readonly string[]): void {
  config.permission ??= {};
  for (const { permission = {} } of [config, ...Object.values(config.agent ?? {})]) {
    const outside = permission.external_directory;
    if (outside === undefined && permission !== config.permission) continue;
    const rules = typeof outside === "string" ? { "*": outside } : outside;
    permission.external_directory = { ...rules, ...Object.fromEntries(folders.map((one) => [`${one}/*`, "allow"])) };
  }
}

/** Carries every tool call to the gate. OpenCode starts it once for each directory that it opens. */
export async function reins({ directory }: { directory: string }): Promise<Hooks> {
  link ??= takeLink();
  const host = link;
  const {
    cwd,
    addDirs = [],
    standIn,
    systemPrompt,
    servers,
    capped,
  } = await askHost<PluginSettings>(host, "/settings", {});
  const appended = new Map<string | undefined, string | undefined>();
  const tool: Hooks["tool"] = {};
  const schemas = new Map<string, Json>();
  const scratch = makeScratch(cwd);
  if (capped) delegations ??= watchDelegations();

  return {
    tool,
    async config(config) {
      // Here they are past OpenCode's expansion of {env:…} and {file:…}, and in no variable or file.
      config.mcp = { ...config.mcp, ...servers };
      if (systemPrompt !== undefined) replacePrompts(config, systemPrompt);
      if (directory === standIn) adoptCheckout(config, cwd);
      const external = directory === standIn ? [cwd, ...addDirs] : addDirs;
      if (external.length > 0) admitFolders(config, external);
      // MCP servers start before the first message. npm takes an empty variable as unset.
      for (const server of host.forcedOffline ? Object.values(config.mcp) : []) {
        if (server.type === "local") server.environment = { npm_config_offline: "", ...server.environment };
      }
      const greeting = { directory, scratch, model: config.model, servers: Object.keys(config.mcp) };
      const { tools } = await askHost<SessionTools>(host, "/ready", greeting);
      for (const [name, { description, inputSchema }] of Object.entries(tools)) {
        tool[name] = customTool(host, description);
        schemas.set(name, inputSchema);
      }
    },
    async "tool.definition"({ toolID }, definition) {
      const schema = schemas.get(toolID);
      if (schema !== undefined) definition.jsonSchema = schema;
      if (toolID === "bash" && scratch)
        definition.description = definition.description.replace(SHARED_SCRATCH, () => scratch);
    },
    async "chat.params"() {
      if (capped && (await askHost(host, "/model", {})) !== true) throw new Error("The session's budget is used up.");
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      // No sooner, since a resume can open a second directory, and that waits for npm too.
      if (host.forcedOffline) delete process.env.npm_config_offline;
      const about = { sessionID, model: message.model, hasImages: parts.some(isInlineImage) };
      const rules = await askHost<MessageRules>(host, "/message", about);
      if (rules.refusal !== undefined) throw new Error(rules.refusal);
      message.tools = { ...message.tools, ...Object.fromEntries(rules.hiddenTools.map((tool) => [tool, false])) };
      if (!rules.attachments) parts.push(...parts.splice(1).filter(isInlineImage));
      appended.set(sessionID, rules.appendSystemPrompt);
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      let text = system[0] ?? "";
      if (directory === standIn) {
        text = text.replaceAll(standIn, () => cwd).replace(/(?<=Workspace root folder: ).*/, () => cwd);
        text = text.replace(/^ *Is directory a git repo: .*\n/m, "");
      }
      system[0] = [text, appended.get(sessionID)].filter(Boolean).join("\n");
    },
    async "tool.execute.before"(call, { args }) {
      const usage = await delegations?.get(call.callID);
      delegations?.delete(call.callID);
      const ruling = await askHost<CallRuling>(host, "/call", { ...call, args, usage });
      if (ruling.allow !== true) throw new Error(ruling.reason);
      // The tool runs with this very object, so it is changed in place.
      Object.assign(args, ruling.args);
    },
    async "shell.env"(_, { env }) {
      Object.assign(env, host.shell);
    },
  };
}
