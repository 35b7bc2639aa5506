import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { ReinsError } from "../../core/errors.ts";
import { buildEnvironment } from "../../process/environment.ts";
import { invalidOptions } from "../../support/problems.ts";
import { Git } from "../git/git.ts";
import { type JournalEntry, JournalWriter } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { type Lock, lockState } from "./lock.ts";
import { existingState, journalPath } from "./places.ts";

/** The one process that may write to a batch's folder. */
export class Keeper {
  readonly ledger: Ledger;
  readonly lock: Lock;
  #journal: JournalWriter | undefined;

  private constructor(state: string, lock: Lock) {
    this.ledger = new Ledger(state);
    this.ledger.abandon();
    this.lock = lock;
  }

  /** Holds the folder for as long as `work` takes. */
  static async hold<Value>(
    state: string,
    signal: AbortSignal | undefined,
    work: (keeper: Keeper) => Promise<Value>,
  ): Promise<Value> {
    const lock = await lockState(state, signal);
    let keeper: Keeper | undefined;
    try {
      keeper = new Keeper(state, lock);
      return await work(keeper);
    } finally {
      try {
        if (keeper) keeper.#journal?.close();
      } finally {
        lock.release();
      }
    }
  }

  /** The environment of the programs that it starts, which the next keeper waits for. */
  get env(): Record<string, string> {
    return buildEnvironment({ env: { [this.lock.mark]: "1" } });
  }

  /** Throws if the work must not go on to its next step. */
  checkpoint(signal: AbortSignal | undefined): void {
    this.lock.lost.throwIfAborted();
    if (signal?.aborted) throw new ReinsError("aborted", "It was interrupted. Run it again to go on.");
  }

  note(entry: JournalEntry, at = new Date()): void {
    const dated = { ...entry, at: at.toISOString() };
    this.ledger.add(dated);
    this.lock.lost.throwIfAborted();
    this.#journal ??= new JournalWriter(this.ledger.state, this.ledger.version);
    this.#journal.append(dated);
  }
}

/** The folder of a batch whose journal is to be acted on. One that came with a checkout could name any command or path. */
export async function trustedState(given: string | undefined, cure = ""): Promise<string> {
  const state = existingState(given);
  const journal = realpathSync(journalPath(state));
  const git = new Git(dirname(journal), buildEnvironment({}));
  // Where there is no git, nothing is tracked.
  if (!(await git.run("--literal-pathspecs", "ls-files", "--", basename(journal)).catch(() => ""))) return state;
  throw invalidOptions(`git tracks ${journal}, so somebody else may have written it.${cure}`);
}
