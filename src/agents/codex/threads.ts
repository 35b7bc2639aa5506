import type { ModelUsage } from "../../core/result.ts";
import type { Deferred } from "../../support/waiting.ts";

/** What is known of one thread: the session's own, or a subagent's. */
export interface Thread {
  readonly id: string;
  /** The call that started it. Absent on the session's own thread. */
  parentCallId: string | undefined;
  model: string | undefined;
  /** The turn that it is running. */
  turnId: string | undefined;
  /** It was started as a subagent, and its first turn has not begun. */
  expected: boolean;
  hasRun: boolean;
  /** Its running total of tokens, over its whole life. */
  total: ModelUsage | undefined;
  /** What was reported as its model calls ended, and is not in the total yet. */
  ahead: ModelUsage;
  /** Set from a tool call until the end of the reply that holds it, on a thread that shows its raw replies. */
  reply: Deferred<void> | undefined;
  retries: number;
  /** Messages that have streamed and are not complete. */
  readonly streaming: Set<string>;
  /** Calls that passed the hook and have shown no item yet. */
  readonly silentCalls: Set<string>;
  /** The commands of its latest turn. */
  readonly commands: Set<string>;
}

/** The threads of one process. Subagents report on the same pipe as the session's own thread. */
export class Threads {
  /** Empty until Codex has named it. */
  mainId = "";
  /** The latest call that starts a subagent, whose thread may speak before it is linked to the call. */
  lastSpawn: string | undefined;
  readonly #threads = new Map<string, Thread>();

  get(id: string = this.mainId): Thread {
    let thread = this.#threads.get(id);
    if (thread === undefined) {
      thread = {
        id,
        parentCallId: id === this.mainId ? undefined : this.lastSpawn,
        model: undefined,
        turnId: undefined,
        expected: false,
        hasRun: false,
        total: undefined,
        ahead: {},
        reply: undefined,
        retries: 0,
        streaming: new Set(),
        silentCalls: new Set(),
        commands: new Set(),
      };
      this.#threads.set(id, thread);
    }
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
