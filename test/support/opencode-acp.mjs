import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** A step that runs a command with OpenCode's own tool. */
export const shell = (command) => ({ tool: { name: "bash", input: { command, description: "A command" } } });

/** `opencode acp`, for which reins has no profile, on the scripted model that Claude Code's options point to. */
export function openCodeOverAcp({ env: { PATH, HOME, ANTHROPIC_BASE_URL } }) {
  const model = {
    cost: { input: 1, output: 10, cache_read: 0.1 },
    limit: { context: 100_000, output: 4000 },
    modalities: { input: ["text", "image"], output: ["text"] },
  };
  const options = { baseURL: `${ANTHROPIC_BASE_URL}/v1`, apiKey: "scripted" };
  const config = {
    model: "mock/one",
    enabled_providers: ["mock"],
    provider: { mock: { npm: "@ai-sdk/openai-compatible", options, models: { one: model, two: model } } },
    permission: { bash: "ask", reins_asked: "ask" },
    command: { greet: { template: "prompt-of-the-command" } },
    agent: { title: { disable: true } },
  };
  const offline = {
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_MODELS_PATH: join(HOME, "no-models.json"),
    npm_config_offline: "true",
  };
  writeFileSync(offline.OPENCODE_MODELS_PATH, "{}");
  const env = { PATH, HOME, ...offline, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
  return { agent: "acp", binary: "opencode", args: ["acp"], inheritEnv: false, env };
}
