import type { ModelUsage } from "../../core/types.ts";
import { Latch } from "../../support/waiting.ts";

/** What is known of one thread: the session's own, or a subagent's. */
export class Thread {
  readonly id: string;
  /** The call that started it. Absent on the session's own thread. */
  parentCallId: string | undefined;
  model: string | undefined;
  /** The turn that it is running. */
  turnId: string | undefined;
  /** It was started as a subagent, and its first turn has not begun. */
  expected = false;
  hasRun = false;
  /** Its running total of tokens, over its whole life. */
  total: ModelUsage | undefined;
  /** What was reported as its model calls ended, and is not in the total yet. */
  ahead: ModelUsage = {};
  /** Set from a tool call until the end of the reply that holds it, on a thread that shows its raw replies. */
  readonly reply = new Latch();
  retries = 0;
  /** Messages that have streamed and are not complete. */
  readonly streaming = new Set<string>();
  /** Calls that passed the hook and have shown no item yet. */
  readonly silentCalls = new Set<string>();
  /** The commands of its latest turn. */
  readonly commands = new Set<string>();

  constructor(id: string) {
    this.id = id;
  }
}

/** The threads of one process. Subagents report on the same pipe as the session's own thread. */
export class Threads {
  /** Empty until Codex has named it. */
  mainId = "";
  /** The latest call that starts a subagent, whose thread may speak before it is linked to the call. */
  lastSpawn: string | undefined;
  readonly #threads = new Map<string, Thread>();

  get(id: string = this.mainId): Thread {
    const thread =
      this.#threads.get(id) ?? Object.assign(new Thread(id), id !== this.mainId && { parentCallId: this.lastSpawn });
    this.#threads.set(id, thread);
    return thread;
  }

  get all(): Thread[] {
    return [...this.#threads.values()];
  }

  /** Whether any thread is at work, or about to be. */
  get busy(): boolean {
    return this.all.some((thread) => thread.turnId !== undefined || thread.expected);
  }

  link(id: string, callId: string, model: string | undefined): void {
    const thread = this.get(id);
    thread.parentCallId = callId;
    thread.model = model || undefined;
    thread.expected = !thread.hasRun;
  }
}
