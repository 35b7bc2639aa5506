import type { ModelRequest } from "../../core/script.ts";
import type { ModelCalls, ScriptedAgent } from "../../driver/contract.ts";
import { type JsonObject, objects, str } from "../../support/json.ts";
import { subscription } from "./account/scripted-plan.ts";

/** Models in code mode have one JavaScript tool, and call the others from inside it. */
function call(name: string, input: JsonObject | string, request: ModelRequest): ModelCalls {
  if (!request.tools.includes("exec")) return { name, input };
  return { name: "exec", input: `text(await tools.${name}(${JSON.stringify(input)}));` };
}

function patch(header: string, body: string, request: ModelRequest): ModelCalls {
  return call("apply_patch", `*** Begin Patch\n*** ${header}\n${body}*** End Patch\n`, request);
}

function marked(sign: string, text: string): string {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  return lines.map((line) => `${sign}${line}\n`).join("");
}

function subagent(message: string, background: boolean, request: ModelRequest): ModelCalls {
  const byTaskName = request.tools.includes("followup_task");
  const namespace = byTaskName ? "collaboration" : "multi_agent_v1";
  const input = byTaskName
    ? { message, task_name: `task_${request.toolResults.length}`, fork_turns: "none" }
    : { message };
  const wait = ({ toolResults }: ModelRequest): ModelCalls | undefined => {
    const target = /"(?:agent_id|task_name)":\s*"([^"]+)"/.exec(toolResults.at(-1) ?? "")?.[1];
    if (target === undefined) return undefined;
    return { namespace, name: "wait_agent", input: { ...(!byTaskName && { targets: [target] }), timeout_ms: 600_000 } };
  };
  return { namespace, name: "spawn_agent", input, followUp: background ? undefined : wait };
}

function config(url: string, credentials: string): string {
  return `model = "${scripted.models[0]}"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "Scripted model"
base_url = "${url}/v1"
${credentials}
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1

[features]
unbounded_connection_retries = false
plugins = false
apps = false

[analytics]
enabled = false
`;
}

export const scripted: ScriptedAgent = {
  models: ["gpt-5.5", "gpt-6.3-astra"],
  setUp: ({ url, apiKey }) => ({
    files: { ".codex/config.toml": config(url, 'env_key = "SCRIPTED_API_KEY"') },
    env: { SCRIPTED_API_KEY: apiKey },
  }),
  subscription: subscription(config),
  // A change of model makes Codex summarise the history.
  sideReply: ({ headers }) =>
    /"request_kind":"compaction"/.test(String(headers["x-codex-turn-metadata"])) ? "A summary." : undefined,
  shell: (cmd, request) => call("exec_command", { cmd, yield_time_ms: 30_000 }, request),
  write: (path, content, request) => patch(`Add File: ${path}`, marked("+", content), request),
  edit: (path, oldText, newText, request) =>
    patch(`Update File: ${path}`, `@@\n${marked("-", oldText)}${marked("+", newText)}`, request),
  // Codex has no tool for reading text.
  read: (path, request) => scripted.shell(`cat -- '${path.replaceAll("'", "'\\''")}'`, request),
  mcp: (server, name, input) => ({ namespace: `mcp__${server}`, name, input }),
  named(name, input, request) {
    const group = objects(request.body.tools).find(({ tools }) => objects(tools).some((tool) => tool.name === name));
    if (group !== undefined) return { namespace: str(group.name), name, input };
    return call(request.raw.match(/mcp__\w+/g)?.find((one) => one.endsWith(`__${name}`)) ?? name, input, request);
  },
  subagent,
  plan: (items, request) =>
    call("update_plan", { plan: items.map(({ text, status }) => ({ step: text, status })) }, request),
  question: (question, labels) => {
    const options = labels.map((label) => ({ label, description: label }));
    return { name: "request_user_input", input: { questions: [{ id: "q", header: "Question", question, options }] } };
  },
};
