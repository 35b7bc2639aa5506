import type { ScriptedAgent } from "../../driver/contract.ts";
import { subscription } from "./account/scripted-plan.ts";

/** Both models have `create` and `edit`. GPT-5 models would have `apply_patch` in their place. */
export const scripted: ScriptedAgent = {
  models: ["gpt-4.1", "gpt-4o"],
  setUp: ({ url, apiKey }) => ({
    files: {},
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_MODEL: scripted.models[0],
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_WIRE_API: "responses",
      COPILOT_PROVIDER_API_KEY: apiKey,
    },
  }),
  subscription,
  // No setting shortens its retries, which for a 429 otherwise take 50 s (seen in 1.0.102).
  errorHeaders: { "retry-after": "0" },
  shell: (command) => ({ name: "bash", input: { command, description: "Run a command", initial_wait: 120 } }),
  write: (path, content) => ({ name: "create", input: { path, file_text: content } }),
  edit: (path, oldText, newText) => ({ name: "edit", input: { path, old_str: oldText, new_str: newText } }),
  read: (path) => ({ name: "view", input: { path } }),
  mcp: (server, tool, input) => ({ name: `${server}-${tool}`, input }),
  subagent: (prompt, background) => ({
    name: "task",
    input: {
      prompt,
      name: "helper",
      description: "A side job",
      agent_type: "general-purpose",
      mode: background ? "background" : "sync",
    },
  }),
  plan(items) {
    const rows = items.map(
      ({ text, status }, index) =>
        `INSERT INTO todos (id, title, status) VALUES ('step-${index}', '${text.replaceAll("'", "''")}', '${status === "completed" ? "done" : status}');`,
    );
    return { name: "sql", input: { description: "Write the plan", query: ["DELETE FROM todos;", ...rows].join("\n") } };
  },
  question: (question, choices) => ({ name: "ask_user", input: { question, choices } }),
};
