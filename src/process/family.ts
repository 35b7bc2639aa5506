import type { ProcessInfo, ProcessTable } from "./process-table.ts";

/** What identifies the processes of one agent. It is plain data, because it is also handed to the reaper. */
export interface FamilyMark {
  /** The name of a variable that only this agent was given. */
  variable: string;
  agentPid: number;
  /** Nothing that started earlier can descend from the agent. */
  startedAt: number;
  hostPid: number;
  hostSession: number;
  /** Only the agent's own process group counts, and what it started elsewhere is left running. */
  agentOnly: boolean;
}

/**
 * Finds the processes that descend from an agent: those with its variable, their children, and the
 * others in their sessions. Members are remembered, so one is still found after its parent has died.
 */
export class Family {
  readonly #mark: FamilyMark;
  /** Start times by process id. */
  readonly #members = new Map<number, number>();

  constructor(mark: FamilyMark) {
    this.#mark = mark;
    this.#members.set(mark.agentPid, mark.startedAt);
  }

  /** The ids of the members that are alive in a table. */
  find(table: ProcessTable): number[] {
    const { variable, startedAt, hostPid, hostSession, agentOnly, agentPid } = this.#mark;
    const all = table.list();
    // The host's ancestors are older than the agent too.
    const older = new Set(all.filter((one) => !(one.startedAt >= startedAt)).map((one) => one.pid));
    const candidates = all.filter(
      ({ pid, session, group }) =>
        !older.has(pid) &&
        pid !== hostPid &&
        pid !== process.pid &&
        session !== hostSession &&
        // A session led by an older process is a stranger's, even if the variable has leaked into it.
        !older.has(session) &&
        (!agentOnly || group === agentPid) &&
        table.isOurUsers(pid),
    );

    const found = new Set<number>();
    const sessions = new Set<number>();
    const add = (one: ProcessInfo): void => {
      found.add(one.pid);
      sessions.add(one.session);
      this.#members.set(one.pid, one.startedAt);
    };
    for (const one of candidates) {
      if (this.#members.get(one.pid) === one.startedAt || table.marksOf(one.pid).includes(variable)) add(one);
    }
    for (let known = 0; known !== found.size; ) {
      known = found.size;
      for (const one of candidates) if (found.has(one.parent) || sessions.has(one.session)) add(one);
    }
    return [...found];
  }
}
