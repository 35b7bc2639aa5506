import type { ScriptedAgent } from "../../driver/contract.ts";

const MODEL = {
  reasoning: true,
  input: ["text", "image"],
  contextWindow: 1_000_000,
  cost: { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 0 },
};

export const scripted: ScriptedAgent = {
  models: ["scripted/first", "scripted/second"],
  setUp: ({ url, apiKey }) => ({
    files: {
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: "openai-completions",
            apiKey: "$SCRIPTED_API_KEY",
            models: ["first", "second"].map((id) => ({ id, ...MODEL })),
          },
        },
      }),
      ".pi/agent/settings.json": JSON.stringify({
        defaultProvider: "scripted",
        defaultModel: "first",
        enableInstallTelemetry: false,
        retry: { maxRetries: 1, baseDelayMs: 10 },
      }),
    },
    env: { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", SCRIPTED_API_KEY: apiKey },
  }),
  shell: (command) => ({ name: "bash", input: { command } }),
  write: (path, content) => ({ name: "write", input: { path, content } }),
  edit: (path, oldText, newText) => ({ name: "edit", input: { path, edits: [{ oldText, newText }] } }),
  read: (path) => ({ name: "read", input: { path } }),
  // Unless a server's exposure is "direct", its tools are reached only from a script.
  mcp(server, tool, input, { tools }) {
    const name = `mcp__${server}__${tool}`.replace(/\W/g, "_");
    if (tools.includes(name)) return { name, input };
    return { name: "codemode", input: { code: `text(await tools.${name}(${JSON.stringify(input)}));` } };
  },
};
