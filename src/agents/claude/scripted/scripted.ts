import { isAbsolute, join } from "node:path";
import type { ModelRequest } from "../../../core/script.ts";
import type { ScriptedAgent } from "../../../driver/contract.ts";
import { planCalls } from "./plan.ts";
import { subscriptionFor } from "./subscription.ts";

/** Claude Code's tools want absolute paths, which a model builds from the directory in its prompt. */
function absolute(path: string, request: ModelRequest): string {
  const cwd = [...request.raw.matchAll(/Primary working directory: ((?:[^\\"]|\\[^n])+)/g)].at(-1)?.[1];
  if (isAbsolute(path) || cwd === undefined) return path;
  // Not joined, so that a script's `..` reaches the agent.
  return `${join(JSON.parse(`"${cwd}"`) as string)}/${path}`;
}

const setUp: ScriptedAgent["setUp"] = ({ url, apiKey }) => ({
  files: {},
  env: {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: apiKey,
    ANTHROPIC_MODEL: scripted.models[0],
    CLAUDE_CODE_MAX_RETRIES: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  },
});

export const scripted: ScriptedAgent = {
  models: ["claude-sonnet-4-6", "claude-opus-4-6"],
  setUp,
  subscription: subscriptionFor(setUp),
  // It checks an unfamiliar model's name by asking for one token.
  sideReply: ({ body }) => (body.max_tokens === 1 ? "." : undefined),
  shell: (command) => ({ name: "Bash", input: { command } }),
  write: (path, content, request) => ({ name: "Write", input: { file_path: absolute(path, request), content } }),
  edit: (path, oldText, newText, request) => ({
    name: "Edit",
    input: { file_path: absolute(path, request), old_string: oldText, new_string: newText },
  }),
  read: (path, request) => ({ name: "Read", input: { file_path: absolute(path, request) } }),
  mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
  // A tool that is new to a resumed session is only announced in the text.
  named(name, input, { tools, raw }) {
    const [full = name] = raw.match(/mcp__[\w-]+/g)?.filter((one) => one.endsWith(`__${name}`)) ?? [];
    return { name: tools.includes(name) ? name : full, input };
  },
  subagent: (prompt, background) => ({
    name: "Agent",
    input: {
      description: "Scripted subagent",
      subagent_type: "general-purpose",
      prompt,
      run_in_background: background,
    },
  }),
  plan: planCalls,
  question: (question, labels) => {
    const options = labels.map((label) => ({ label, description: label }));
    return {
      name: "AskUserQuestion",
      input: { questions: [{ question, header: "Question", options, multiSelect: false }] },
    };
  },
};
