import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DriverEvent, DriverOptions, Host } from "../../../driver/contract.ts";
import { readJsonFile } from "../../../files/read-json.ts";
import { type JsonObject, label, obj } from "../../../support/json.ts";
import { TaskList } from "./task-list.ts";

/** Some models, such as Opus, get no tool for a to-do list without this (seen in 2.1.358). */
export function planVariables({ plans }: DriverOptions): Record<string, string> {
  return plans ? { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" } : {};
}

/** Reports the plan of a live session, with the tasks that earlier runs left. */
export class Todos {
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #session: () => { id: string; transcriptPath: string | undefined };
  readonly #changes = new TaskList(() => this.#tasks());
  #list: { sessionId: string; tasks: Map<string, JsonObject> } | undefined;

  constructor(options: DriverOptions, host: Host, session: () => { id: string; transcriptPath: string | undefined }) {
    this.#options = options;
    this.#host = host;
    this.#session = session;
  }

  /** Sees each of the driver's events. */
  see(event: DriverEvent): void {
    const plan = this.#changes.see(event);
    if (plan !== undefined) this.#host.events.emit(plan);
  }

  /** The id changes with `/clear`, and the list with it. */
  #tasks(): Map<string, JsonObject> {
    const { id, transcriptPath } = this.#session();
    if (this.#list?.sessionId === id) return this.#list.tasks;
    const { history, env } = this.#options;
    const read = (): JsonObject[] =>
      transcriptPath === undefined ? [] : storedTasks(transcriptPath, env.CLAUDE_CODE_TASK_LIST_ID || id);
    const stored = history || env.CLAUDE_CODE_TASK_LIST_ID ? this.#host.process.observe("tasks", read) : [];
    this.#list = { sessionId: id, tasks: new Map(stored.map((task) => [label(task.id), task])) };
    return this.#list.tasks;
  }
}

/** The tasks that earlier runs left, a file each (seen in 2.1.358). There may be none, or they may be on another machine. */
function storedTasks(transcriptPath: string, listId: string): JsonObject[] {
  const folder = join(dirname(dirname(dirname(transcriptPath))), "tasks", listId.replace(/[^\w-]/g, "-"));
  try {
    return readdirSync(folder)
      .filter((name) => /^\d+\.json$/.test(name))
      .map((name) => obj(readJsonFile(join(folder, name))))
      .map(({ id, subject, status }) => ({ id, subject, status }))
      .sort((a, b) => Number(a.id) - Number(b.id));
  } catch {
    return [];
  }
}
