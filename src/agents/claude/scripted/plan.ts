import type { ModelRequest } from "../../../core/script.ts";
import type { PlanItem } from "../../../core/types.ts";
import type { ModelCalls } from "../../../driver/contract.ts";

/** The ids of the tasks that the conversation has made and not deleted, by subject. */
function tasksIn({ toolResults }: ModelRequest): Map<string, string> {
  const said = toolResults.join("\n");
  const made = [...said.matchAll(/^Task #(\d+) created successfully: (.*)$/gm)];
  const kept = made.filter(([, id]) => !said.includes(`task #${id} deleted`));
  return new Map(kept.map(([, id = "", subject = ""]) => [subject, id]));
}

/** The calls that make `items` the plan. The newer tools change one task at a time. */
export function planCalls(items: readonly PlanItem[], request: ModelRequest): ModelCalls {
  // A tool may be only announced, on a line of the prompt.
  if (request.tools.includes("TodoWrite") || request.raw.includes("\\nTodoWrite")) {
    const todos = items.map(({ text, status }) => ({ content: text, activeForm: text, status }));
    return { name: "TodoWrite", input: { todos } };
  }
  const known = tasksIn(request);
  const update = (subject: string, status: string) => (now: ModelRequest) => ({
    name: "TaskUpdate",
    input: { taskId: tasksIn(now).get(subject) ?? "", status },
  });
  const steps = [
    ...[...known.keys()].filter((one) => !items.some(({ text }) => text === one)).map((one) => update(one, "deleted")),
    ...items
      .filter(({ text }) => !known.has(text))
      .map(({ text }) => () => ({ name: "TaskCreate", input: { subject: text, description: text } })),
    ...items
      .filter(({ text, status }) => known.has(text) || status !== "pending")
      .map(({ text, status }) => update(text, status)),
  ];
  const from = (index: number, now: ModelRequest): ModelCalls | undefined => {
    const call = steps[index]?.(now);
    return call && { ...call, followUp: (next) => from(index + 1, next) };
  };
  return from(0, request) ?? { name: "TaskList", input: {} };
}
