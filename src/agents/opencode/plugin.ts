// OpenCode loads this module into its own process, so it imports nothing of reins at run time.
// It calls every export as a plugin, so all others are types.

type Json = Record<string, unknown>;

/** What the launch leaves in the variable REINS_OPENCODE. */
export interface PluginLink {
  url: string;
  token: string;
  /** The launch set npm_config_offline, which the user had not. It is meant for start-up alone. */
  forcedOffline: boolean;
  /** The user's values of variables that the launch changed and OpenCode itself goes on reading. */
  shell: Record<string, string>;
}

export interface PluginSettings {
  cwd: string;
  /** OpenCode believes that it works in this folder, while its tools are pointed at `cwd`. */
  standIn: string;
  systemPrompt?: string | undefined;
}

/** How to treat one message to a session, and the model requests that follow it. */
export interface MessageRules {
  hiddenTools: string[];
  /** Whether the files that it mentions with `@` may reach the model. */
  attachments: boolean;
  appendSystemPrompt?: string | undefined;
}

export type CallRuling = { allow: true; args?: Json | undefined } | { allow: false; reason: string };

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
  mcp?: Record<string, { type?: string; environment?: Record<string, string> }>;
}

interface Hooks {
  config(config: Config): Promise<void>;
  "chat.message"(
    input: { sessionID: string },
    output: { message: { tools?: Record<string, boolean> }; parts: unknown[] },
  ): Promise<void>;
  "experimental.chat.system.transform"(input: { sessionID?: string }, output: { system: string[] }): Promise<void>;
  "tool.execute.before"(
    input: { tool: string; sessionID: string; callID: string },
    output: { args: Json },
  ): Promise<void>;
  "shell.env"(input: unknown, output: { env: Record<string, string> }): Promise<void>;
}

let link: PluginLink | undefined;

/** Reads the link, and takes the secrets out of the environment that shells and MCP servers inherit. */
function takeLink(): PluginLink {
  const taken: PluginLink = JSON.parse(process.env.REINS_OPENCODE ?? "");
  for (const name of ["REINS_OPENCODE", "OPENCODE_SERVER_PASSWORD", "OPENCODE_SERVER_USERNAME"])
    delete process.env[name];
  return taken;
}

async function askHost<Reply>({ url, token }: PluginLink, path: string, body: Json): Promise<Reply> {
  // Bun's fetch gives up after five minutes, and sends a request again when a reused connection is cut.
  const once = { timeout: false, keepalive: false };
  try {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body), ...once });
    return (await response.json()) as Reply;
  } catch {
    throw new Error("The connection to the permission gate was lost, so this is denied.");
  }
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
    const outside = permission.external_directory;
    if (outside === undefined && permission !== config.permission) continue;
    const rules = typeof outside === "string" ? { "*": outside } : outside;
    permission.external_directory = { ...rules, [`${cwd}/*`]: "allow" };
  }
}

/** Carries every tool call to the gate. OpenCode starts it once for each directory that it opens. */
export async function reins({ directory }: { directory: string }): Promise<Hooks> {
  link ??= takeLink();
  const host = link;
  const { cwd, standIn, systemPrompt } = await askHost<PluginSettings>(host, "/settings", {});
  const appended = new Map<string | undefined, string | undefined>();

  return {
    async config(config) {
      if (systemPrompt !== undefined) replacePrompts(config, systemPrompt);
      if (directory === standIn) adoptCheckout(config, cwd);
      // MCP servers start before the first message. npm takes an empty variable as unset.
      for (const server of host.forcedOffline ? Object.values(config.mcp ?? {}) : []) {
        if (server.type === "local") server.environment = { npm_config_offline: "", ...server.environment };
      }
      await askHost(host, "/ready", { directory, model: config.model });
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      // No sooner, since a resume can open a second directory, and that waits for npm too.
      if (host.forcedOffline) delete process.env.npm_config_offline;
      const rules = await askHost<MessageRules>(host, "/message", { sessionID });
      message.tools = { ...message.tools, ...Object.fromEntries(rules.hiddenTools.map((tool) => [tool, false])) };
      if (!rules.attachments) parts.splice(1);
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
      const ruling = await askHost<CallRuling>(host, "/call", { ...call, args });
      if (ruling.allow !== true) throw new Error(ruling.reason);
      // The tool runs with this very object, so it is changed in place.
      Object.assign(args, ruling.args);
    },
    async "shell.env"(_, { env }) {
      Object.assign(env, host.shell);
    },
  };
}
