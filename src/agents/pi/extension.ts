// Runs inside Pi, so it imports nothing of reins. It reaches the driver through Pi's own dialogs.
import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

/** What the driver leaves in a private file. */
export interface SetUp {
  restoreTools: boolean;
  capped: boolean;
  tools: readonly { name: string; directName: string; description: string; inputSchema: object }[];
  servers: Record<string, object>;
}

/** The names that both ends use. */
export const NAMES = {
  gate: "reins:gate",
  hello: "reins:hello",
  lost: "reins:lost",
  wait: "reins:wait",
  literal: "reins-literal",
  tool: "reins:tool",
  budget: "reins:budget",
  setUp: "REINS_PI_SET_UP",
} as const;
const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

interface Context {
  signal?: AbortSignal;
  abort(): void;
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

interface ProviderResponse {
  status: number;
  headers: Record<string, string | undefined>;
}

interface Tool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  execute(
    id: string,
    input: unknown,
    signal: AbortSignal | undefined,
    onUpdate: unknown,
    context: Context,
  ): Promise<object>;
}

interface Pi {
  on(event: "turn_start", handler: (event: unknown, context: Context) => Promise<void>): void;
  on(event: "session_start", handler: (event: unknown, context: Context) => void): void;
  on(event: "after_provider_response", handler: (response: ProviderResponse, context: Context) => void): void;
  on(event: "tool_call", handler: (call: ToolCall, context: Context) => Promise<object | undefined>): void;
  registerCommand(name: string, command: { description: string; handler(args: string): Promise<void> }): void;
  registerTool(tool: Tool): void;
  registerMcpServer(name: string, config: object): void;
  sendUserMessage(content: unknown): void;
  getSettings(): { defaultTools?: string[] };
  getActiveTools(): string[];
  setActiveTools(names: string[]): void;
}

/** The file holds secrets, so it is gone before any command runs. Pi loads this module afresh for each session. */
function takeSetUp(): SetUp {
  const kept = globalThis as { [NAMES.setUp]?: SetUp };
  const path = process.env[NAMES.setUp] ?? "";
  const setUp: SetUp = kept[NAMES.setUp] ?? JSON.parse(readFileSync(path, "utf8"));
  kept[NAMES.setUp] = setUp;
  delete process.env[NAMES.setUp];
  if (path !== "") rmSync(path);
  return setUp;
}

/** The driver answers every request, so one that ends unanswered without an interrupt never reached it. */
async function askDriver(
  title: string,
  text: string,
  { ui }: Context,
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const answer = await ui.input(title, text, { signal });
  if (answer === undefined && !signal?.aborted) ui.setStatus(NAMES.lost, title);
  return answer;
}

export default function reins(pi: Pi): void {
  const { restoreTools, capped, tools, servers } = takeSetUp();
  for (const [name, config] of Object.entries(servers)) pi.registerMcpServer(name, config);
  for (const { name, directName, description, inputSchema } of tools) {
    pi.registerTool({
      name: directName,
      label: name,
      description,
      parameters: inputSchema,
      async execute(callId, input, signal, _onUpdate, context) {
        const answer = await askDriver(NAMES.tool, JSON.stringify({ name, input, callId }), context, signal);
        const reply: { content?: { text?: string }[]; isError?: boolean } = JSON.parse(answer ?? "{}");
        if (reply.isError !== false) throw new Error(reply.content?.[0]?.text ?? "The call was interrupted.");
        return { content: reply.content, details: {} };
      },
    });
  }
  if (capped) {
    pi.on("turn_start", async (_event, context) => {
      if ((await askDriver(NAMES.budget, "", context, context.signal)) !== "true") context.abort();
    });
  }

  pi.on("tool_call", async (call, context) => {
    const answer = await askDriver(NAMES.gate, JSON.stringify(call), context, context.signal);
    const verdict: { allow?: boolean; reason?: string; input?: object } = JSON.parse(answer ?? "{}");
    if (verdict.allow !== true) return { block: true, reason: verdict.reason ?? "The gate gave no answer." };
    Object.assign(call.input, verdict.input);
    // The user's extensions run after this one. If one writes to the input, it throws, and Pi blocks the call.
    freeze(call.input);
    return undefined;
  });

  // Pi neither heeds this header nor passes it on (seen in 1.10.0).
  pi.on("after_provider_response", ({ status, headers }, { ui }) => {
    const wait = headers["retry-after"];
    if (status === 429 && wait) ui.setStatus(NAMES.wait, wait);
  });

  // Pi's `prompt` always expands a leading slash, and a message from an extension never does.
  pi.registerCommand(NAMES.literal, {
    description: "Sends JSON content as a prompt",
    handler: async (text) => pi.sendUserMessage(JSON.parse(text)),
  });

  pi.on("session_start", (_event, { ui, model, modelRegistry }) => {
    // A resumed session keeps off the tools that an earlier policy excluded (seen in 1.10.0).
    if (restoreTools && pi.getSettings().defaultTools === undefined) {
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
