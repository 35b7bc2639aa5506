import { join } from "node:path";
import type { ScriptedAgent } from "../../driver/contract.ts";
import { mcpToolName } from "./tools.ts";

const MODEL = {
  reasoning: true,
  modalities: { input: ["text", "image"], output: ["text"] },
  cost: { input: 1, output: 10, cache_read: 0.1 },
  limit: { context: 1_000_000, output: 8000 },
};

export const scripted: ScriptedAgent = {
  models: ["scripted/model-one", "scripted/model-two"],
  setUp: ({ url, home, apiKey }) => ({
    files: {
      "no-models.json": "{}",
      ".config/opencode/config.json": JSON.stringify({
        $schema: "https://opencode.ai/config.json",
        model: scripted.models[0],
        enabled_providers: ["scripted"],
        share: "disabled",
        snapshot: false,
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: "{env:SCRIPTED_API_KEY}" },
            models: { "model-one": MODEL, "model-two": MODEL },
          },
        },
      }),
    },
    env: {
      SCRIPTED_API_KEY: apiKey,
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      // Reading its catalogue of every provider's models takes a third of its start.
      OPENCODE_MODELS_PATH: join(home, "no-models.json"),
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "1",
    },
  }),
  // No setting shortens its five retries, which otherwise take 70 s (seen in 1.19.5).
  errorHeaders: { "retry-after": "0" },
  shell: (command) => ({ name: "bash", input: { command } }),
  write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
  edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
  read: (filePath) => ({ name: "read", input: { filePath } }),
  mcp: (server, tool, input) => ({ name: mcpToolName(server, tool), input }),
  subagent: (prompt, background) => ({
    name: "task",
    input: { description: "Side job", prompt, subagent_type: "general", ...(background && { background }) },
  }),
  plan: (items) => ({
    name: "todowrite",
    input: { todos: items.map(({ text, status }) => ({ content: text, status, priority: "medium" })) },
  }),
  question: (question, labels) => {
    const options = labels.map((label) => ({ label, description: label }));
    return { name: "question", input: { questions: [{ header: "Question", question, options }] } };
  },
};
