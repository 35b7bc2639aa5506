// Runs inside Pi, so it imports nothing of reins. It reaches the driver through Pi's own dialogs.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** The names that both ends use. The driver checks its copy against this type. */
export interface Names {
  gate: "reins:gate";
  hello: "reins:hello";
  literal: "reins-literal";
  restoreTools: "REINS_PI_RESTORE_TOOLS";
}

const NAMES: Names = {
  gate: "reins:gate",
  hello: "reins:hello",
  literal: "reins-literal",
  restoreTools: "REINS_PI_RESTORE_TOOLS",
};
const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

interface Context {
  signal?: AbortSignal;
  model?: { provider: string };
  modelRegistry: { getProviderAuthStatus(provider: string): { source?: string } };
  ui: {
    input(
      title: string,
      placeholder: string,
      options: { signal: AbortSignal | undefined },
    ): Promise<string | undefined>;
    setStatus(key: string, text: string): void;
  };
}

interface ToolCall {
  input: Record<string, unknown>;
}

interface Pi {
  on(event: "session_start", handler: (event: unknown, context: Context) => void): void;
  on(event: "tool_call", handler: (call: ToolCall, context: Context) => Promise<object | undefined>): void;
  registerCommand(name: string, command: { description: string; handler(args: string): Promise<void> }): void;
  sendUserMessage(text: string): void;
  getSettings(): { defaultTools?: string[] };
  getActiveTools(): string[];
  setActiveTools(names: string[]): void;
}

export default function reins(pi: Pi): void {
  pi.on("tool_call", async (call, { ui, signal }) => {
    const answer = await ui.input(NAMES.gate, JSON.stringify(call), { signal });
    const verdict: { allow?: boolean; reason?: string; input?: object } = JSON.parse(answer ?? "{}");
    if (verdict.allow !== true) return { block: true, reason: verdict.reason ?? "The gate gave no answer." };
    Object.assign(call.input, verdict.input);
    // The user's extensions run after this one. If one writes to the input, it throws, and Pi blocks the call.
    freeze(call.input);
    return undefined;
  });

  // Pi's `prompt` always expands a leading slash, and a message from an extension never does.
  pi.registerCommand(NAMES.literal, {
    description: "Sends a JSON string as a prompt",
    handler: async (text) => pi.sendUserMessage(JSON.parse(text)),
  });

  pi.on("session_start", (_event, { ui, model, modelRegistry }) => {
    // A resumed session keeps off the tools that an earlier policy excluded (seen in 1.10.0).
    if (process.env[NAMES.restoreTools] && pi.getSettings().defaultTools === undefined) {
      pi.setActiveTools([...new Set([...DEFAULT_TOOLS, ...pi.getActiveTools()])]);
    }
    const credentialSource = model && modelRegistry.getProviderAuthStatus(model.provider).source;
    ui.setStatus(NAMES.hello, JSON.stringify({ version: piVersion(), credentialSource }));
  });
}

function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  for (const field of Object.values(Object.freeze(value))) freeze(field);
}

/** No command reports the version, so it is read from the manifest above the running program. */
function piVersion(): string | undefined {
  const [, script = ""] = process.argv;
  let folder = dirname(realpathSync(existsSync(script) ? script : process.execPath));
  for (; folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = join(folder, "package.json");
    const version: unknown = existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version;
    if (typeof version === "string") return version;
  }
  return undefined;
}
