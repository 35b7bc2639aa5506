import type { DriverEvent, EventOf, NativeCall } from "../../../driver/contract.ts";
import { planItems } from "../../../driver/kit/plans.ts";
import { compact, type JsonObject, label, obj } from "../../../support/json.ts";

/** Gathers the whole plan from the calls that each change one task of it. */
export class TaskList {
  readonly #calls = new Map<string, NativeCall>();
  readonly #tasks: () => Map<string, JsonObject>;

  /** `tasks` gives the tasks so far, by their ids. */
  constructor(tasks: () => Map<string, JsonObject>) {
    this.#tasks = tasks;
  }

  /** Sees each event, and gives the plan if that changed it. */
  see(event: DriverEvent): EventOf<"plan"> | undefined {
    if (event.type === "tool_call" && /^(TodoWrite|TaskCreate|TaskUpdate)$/.test(event.nativeTool))
      this.#calls.set(event.callId, event);
    if (event.type !== "tool_result" && event.type !== "tool_refused") return undefined;
    const call = this.#calls.get(event.callId);
    this.#calls.delete(event.callId);
    if (call === undefined || event.type === "tool_refused" || event.isError) return undefined;
    const { nativeTool, nativeInput: input, parentCallId } = call;
    // Each subagent has its own list of this kind, and all share the tasks.
    if (nativeTool === "TodoWrite") return { type: "plan", items: planItems(input.todos, "content"), parentCallId };
    const { task, success } = obj(event.detail);
    if (success === false) return undefined;
    // A subagent's result has only its text.
    const id = label(input.taskId ?? obj(task).id ?? /#(\d+)/.exec(event.output)?.[1]);
    const tasks = this.#tasks();
    tasks.set(id, { ...tasks.get(id), ...compact({ subject: input.subject, status: input.status }) });
    if (tasks.get(id)?.subject === undefined || input.status === "deleted") tasks.delete(id);
    return { type: "plan", items: planItems([...tasks.values()], "subject") };
  }
}
