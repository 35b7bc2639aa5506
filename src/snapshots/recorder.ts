import { isAbsolute, join, relative } from "node:path";
import type { UndoOptions } from "../core/types.ts";
import { followLinks } from "../files/links.ts";
import { isInside } from "../policy/paths.ts";
import { systemTable } from "../process/process-table.ts";
import { invalidOptions, refuse, say } from "../support/problems.ts";
import { optionProblems } from "../support/schema.ts";
import { Contents, changesBetween } from "./changes.ts";
import { neighbours } from "./doubts.ts";
import type { TurnRecord } from "./format.ts";
import { nameOf, shownName } from "./git.ts";
import { keepWithinLimit, mostStoreBytes, removeAbandonedStores } from "./limit.ts";
import { cannotRestore, isUndone, listed, withTurn } from "./past-turn.ts";
import { undoSchema } from "./requests.ts";
import { isRunning, Store } from "./store.ts";
import { takeSnapshot } from "./take.ts";

/** Records the turns of one session. */
export class Recorder {
  readonly #store: Store;
  readonly #hidden: TurnRecord["hidden"];
  /** The session has a new id for each agent that takes it over. */
  readonly #sessionIds = new Set<string>();

  /** Throws for a folder that cannot be recorded. It touches nothing. */
  constructor(folder: string, hidden: TurnRecord["hidden"]) {
    this.#store = new Store(folder);
    this.#hidden = hidden;
    const objection = this.#store.objection([hidden.home].filter(isAbsolute));
    if (objection)
      throw invalidOptions(say`{snapshots} cannot record ${folder}: ${objection}. Give a project's folder as {cwd}.`);
    mostStoreBytes();
  }

  /** Rejects unless git and the store can be used. */
  async open(signal: AbortSignal): Promise<void> {
    await this.#store.locked(async () => {
      await this.#store.git(signal)(["rev-parse", "--git-dir"]);
      removeAbandonedStores();
    }, signal);
  }

  /** Resolves with what the agent must be told of undone turns, if anything. */
  begin(turnId: string, sessionId: string, signal: AbortSignal): Promise<string | undefined> {
    const store = this.#store;
    this.#sessionIds.add(sessionId);
    return store.locked(async () => {
      const startedAt = Date.now();
      const before = await takeSnapshot(store, signal);
      const others = neighbours(store, turnId);
      const owner = { pid: process.pid, startedAt: systemTable.get(process.pid)?.startedAt };
      store.save({
        turnId,
        sessionId,
        startedAt,
        owner,
        before,
        overlaps: others.some(isRunning),
        hidden: this.#hidden,
      });
      const news = this.#untold(others).map((record) => {
        const what = isUndone(record)
          ? "undid the changes of an earlier turn. These files are as they were before it"
          : "brought back changes that had been undone, in these files";
        return `The user ${what}:${listed(record.undo?.saved.map(([name]) => shownName(name)) ?? [])}`;
      });
      return news.length === 0 ? undefined : `${news.join("\n")}\nRead a file again before you build on it.`;
    }, signal);
  }

  /** `edited` are the paths that edit tools changed. `told` says that the agent was sent a prompt. */
  end(
    { turnId, sessionId }: Pick<TurnRecord, "turnId" | "sessionId">,
    edited: readonly string[],
    told: boolean,
  ): Promise<{ changedFiles: string[]; warning: string | undefined }> {
    const store = this.#store;
    return store.locked(async () => {
      const record = store.read<TurnRecord>(`turns/${turnId}`);
      if (record === undefined) return { changedFiles: [], warning: undefined };
      const ended = { ...record, sessionId, endedAt: Date.now() };
      // If the snapshot fails, the turn must still not count as running.
      store.save(ended);
      const after = await takeSnapshot(store);
      const [was, is] = await Contents.differing(store.git(), store.snapshot(record.before), store.snapshot(after));
      const { files, unrecorded } = changesBetween(was, is, store.folder);
      store.save({ ...ended, endedAt: Date.now(), after, unrecorded });
      for (const other of told ? this.#untold(store.records()) : [])
        if (other.undo && other.undo.at <= record.startedAt)
          store.save({ ...other, undo: { ...other.undo, told: other.undo.state } });

      const missed = edited.map(followLinks).flatMap((path) => {
        const name = relative(store.folder, path);
        return !isInside(path, store.folder) ? path : is.leftOut(nameOf(name)) || was.leftOut(nameOf(name)) ? name : [];
      });
      const lost = [...new Set([...unrecorded.map(shownName), ...missed])];
      await keepWithinLimit(store);
      return {
        changedFiles: files.map(({ name }) => join(store.folder, shownName(name))),
        warning: lost.length === 0 ? undefined : cannotRestore(lost),
      };
    });
  }

  diff(turnId: string): Promise<string> {
    return withTurn(this.#store, turnId, "undo", (turn) => turn.diff());
  }

  undo(turnId: string, options: UndoOptions): Promise<string[]> {
    refuse(optionProblems(undoSchema, options));
    return withTurn(this.#store, turnId, "undo", (turn) => turn.undo(options));
  }

  /** The session's turns whose files are not as the agent last knew them. */
  #untold(records: readonly TurnRecord[]): TurnRecord[] {
    return records.filter(({ undo, ...record }) => {
      const isNews = undo && undo.saved.length > 0 && (undo.told ?? "redone") !== undo.state;
      return this.#sessionIds.has(record.sessionId) && isNews;
    });
  }
}
