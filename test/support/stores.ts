// Writes sessions in the formats of the agents that keep them in files.
import { join } from "node:path";
import { scratch, writeFiles } from "./bench.ts";

export const idOf = (number) => `${String(number).padStart(8, "0")}-52d4-4c0a-9a57-3f1d2e8c7b90`;
export const asLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Links each record to the one before it. */
const chain = (records, id, parent) =>
  records.map((record, at) => ({ [id]: `r${at}`, [parent]: at === 0 ? null : `r${at - 1}`, ...record }));
const text = (words) => [{ type: "text", text: words }];

/** For each agent, a session's `path` in the home folder, and its `records` for turns of `{ prompt, output, answer }`. */
export const FORMATS = {
  claude: {
    path: (id, cwd) => `.claude/projects/${cwd.replace(/[^A-Za-z0-9]/g, "-")}/${id}.jsonl`,
    records: (_id, cwd, turns) =>
      chain(
        turns.flatMap(({ prompt, output, answer }) => [
          { type: "user", cwd, message: { content: prompt } },
          {
            type: "assistant",
            message: { id: "m", content: [{ type: "tool_use", id: "c", name: "Bash", input: { command: "ls" } }] },
          },
          { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "c", content: output }] } },
          { type: "assistant", message: { id: "n", content: text(answer) } },
        ]),
        "uuid",
        "parentUuid",
      ),
  },
  codex: {
    path: (id) => `.codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-${id}.jsonl`,
    // As the versions that store no items write it.
    records: (id, cwd, turns) => [
      { type: "session_meta", payload: { id, cwd, source: "cli" } },
      ...turns.flatMap(({ prompt, output, answer }, at) =>
        [
          ["event_msg", { type: "task_started", turn_id: `t${at}` }],
          ["event_msg", { type: "user_message", message: prompt }],
          [
            "response_item",
            { type: "function_call", call_id: "c", name: "shell", arguments: '{"command":["bash","-lc","ls"]}' },
          ],
          [
            "response_item",
            {
              type: "function_call_output",
              call_id: "c",
              output: JSON.stringify({ output, metadata: { exit_code: 0 } }),
            },
          ],
          ["event_msg", { type: "agent_message", message: answer }],
          ["event_msg", { type: "task_complete" }],
        ].map(([type, payload]) => ({ type, payload })),
      ),
    ],
  },
  copilot: {
    path: (id) => `.copilot/session-state/${id}/events.jsonl`,
    records: (_id, cwd, turns) =>
      chain(
        [
          { type: "session.start", data: { context: { cwd } } },
          ...turns.flatMap(({ prompt, output, answer }) => [
            { type: "user.message", data: { content: prompt } },
            { type: "tool.execution_start", data: { toolCallId: "c", toolName: "bash", arguments: { command: "ls" } } },
            { type: "tool.execution_complete", data: { toolCallId: "c", success: true, result: { content: output } } },
            { type: "assistant.message", data: { messageId: "m", content: answer } },
          ]),
        ],
        "id",
        "parentId",
      ),
  },
  pi: {
    path: (id, cwd) => `.pi/agent/sessions/-${cwd.replaceAll("/", "-")}--/2026-01-02_${id}.jsonl`,
    records: (id, cwd, turns) => [
      { type: "session", id, cwd },
      ...chain(
        turns
          .flatMap(({ prompt, output, answer }) => [
            { role: "user", content: text(prompt) },
            { role: "assistant", content: [{ type: "toolCall", id: "c", name: "bash", arguments: { command: "ls" } }] },
            { role: "toolResult", toolCallId: "c", content: text(output) },
            { role: "assistant", content: text(answer) },
          ])
          .map((message) => ({ type: "message", message })),
        "id",
        "parentId",
      ),
    ],
  },
  gemini: {
    path: (id) => `.gemini/tmp/project/chats/session-2026-01-02T03-04-${id.slice(0, 8)}.jsonl`,
    records: (sessionId, _cwd, turns) => [
      { sessionId },
      ...turns.flatMap(({ prompt, output, answer }, at) => {
        const result = [{ functionResponse: { id: "c", name: "run_shell_command", response: { output } } }];
        const toolCalls = [{ id: "c", name: "run_shell_command", args: { command: "ls" }, result }];
        return [
          { id: `u${at}`, type: "user", content: [{ text: prompt }] },
          { id: `c${at}`, type: "gemini", model: "any", content: "", toolCalls },
          { id: `a${at}`, type: "gemini", model: "any", content: answer },
        ];
      }),
    ],
  },
};

export const turnOf = (word) => ({ prompt: `Ask-${word}.`, output: `out-${word}`, answer: `Answer-${word}.` });

/** An empty account and project. `put` stores a session from its turns, after `edit` has changed its records. */
export function account() {
  const [home, cwd] = [scratch(), scratch()];
  writeFiles(home, { ".gemini/projects.json": { projects: { [cwd]: "project" } } });
  return {
    home,
    cwd,
    options: { cwd, env: { HOME: home }, inheritEnv: false },
    put(agent, id, turns, edit = (records) => records) {
      const path = join(home, FORMATS[agent].path(id, cwd));
      const edited = edit(FORMATS[agent].records(id, cwd, turns));
      writeFiles(home, { [path]: typeof edited === "string" ? edited : asLines(edited) });
      return path;
    },
  };
}
