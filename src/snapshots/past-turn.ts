import { join } from "node:path";
import { ReinsError } from "../core/errors.ts";
import type { UndoOptions } from "../core/types.ts";
import { joined, say, type Words } from "../support/problems.ts";
import { type Change, type Changes, Contents, changesBetween, isSame } from "./changes.ts";
import { unifiedDiffOf, withoutDenied } from "./diff.ts";
import { doubtsAbout } from "./doubts.ts";
import type { TurnRecord } from "./format.ts";
import { type Name, shownName } from "./git.ts";
import { obstaclesTo, type Restoration, restore } from "./restore.ts";
import { isRunning, type Store } from "./store.ts";
import { MOST_FILE_MEGABYTES } from "./survey.ts";
import { takeSnapshot } from "./take.ts";

const MOST_LISTED = 20;

/** The first names, each on a line of its own. */
export function listed(paths: readonly string[]): string {
  const more = paths.length > MOST_LISTED ? [`and ${paths.length - MOST_LISTED} more`] : [];
  return [...paths.slice(0, MOST_LISTED).map((path) => JSON.stringify(path).slice(1, -1)), ...more]
    .map((line) => `\n  ${line}`)
    .join("");
}

export const cannotRestore = (paths: readonly string[]): string =>
  `Undo cannot restore these, which changed and are not recorded. Snapshots leave out ignored files, files over ${MOST_FILE_MEGABYTES} MB, .git and other folders.${listed(paths)}`;

export const isUndone = ({ undo }: TurnRecord): boolean => undo?.state === "undone" || undo?.state === "redoing";

/** Runs `work` on a turn, with the store locked. Without an id, it is the latest that `wanted` can be done to. */
export async function withTurn<Value>(
  store: Store,
  turnId: string | undefined,
  wanted: "undo" | "redo",
  work: (turn: PastTurn) => Promise<Value>,
): Promise<Value> {
  const notFound = (problem: Words): ReinsError => new ReinsError("turn_not_found", problem);
  if (!store.exists) throw notFound(say`No turn has been recorded in ${store.folder}. Run one there with {snapshots}.`);
  return store.locked(async () => {
    const records = store.records();
    const undone = records
      .filter(({ undo }) => undo && undo.state !== "redone")
      .sort((a, b) => (a.undo?.at ?? 0) - (b.undo?.at ?? 0));
    const latest = wanted === "redo" ? undone.at(-1) : records.findLast((one) => !isUndone(one));
    const record = turnId === undefined ? latest : records.find((one) => one.turnId === turnId);
    if (record === undefined && turnId === undefined) throw notFound(`${store.folder} has no turn left to ${wanted}.`);
    if (record === undefined)
      throw notFound(`${store.folder} has no turn "${turnId}". The store drops its oldest turns.`);
    // A turn with no end lasts until the next one began, or until it was first undone.
    const after =
      record.after ??
      record.undo?.snapshots[0] ??
      records[records.indexOf(record) + 1]?.before ??
      (await takeSnapshot(store));
    const read = (name: string): Promise<Contents> => Contents.of(store.git(), store.snapshot(name));
    return work(new PastTurn(store, record, after, await Promise.all([read(record.before), read(after)])));
  });
}

/** A recorded turn, while its store is locked. */
export class PastTurn {
  readonly #store: Store;
  readonly #record: TurnRecord;
  readonly #afterName: string;
  readonly #before: Contents;
  readonly #after: Contents;
  readonly #changes: Changes;

  constructor(store: Store, record: TurnRecord, afterName: string, [before, after]: [Contents, Contents]) {
    this.#store = store;
    this.#record = record;
    this.#afterName = afterName;
    this.#before = before;
    this.#after = after;
    const found = changesBetween(before, after, store.folder);
    const { unrecorded = found.unrecorded } = record;
    const left = new Set(unrecorded);
    this.#changes = { files: found.files.filter(({ name }) => !left.has(name)), unrecorded };
  }

  diff(): Promise<string> {
    const shown = withoutDenied(this.#changes.files, this.#record, this.#store.folder, [this.#before, this.#after]);
    return unifiedDiffOf(this.#store, shown);
  }

  async undo({ force = false, onWarning }: UndoOptions): Promise<string[]> {
    const [store, record] = [this.#store, this.#record];
    const { files, unrecorded } = this.#changes;
    if (isRunning(record))
      throw new ReinsError("turn_in_progress", "The turn is still running. Await it, or interrupt it, first.");
    if (record.undo?.state === "undone") return [];
    const isResumed = record.undo?.state === "undoing" || record.undo?.state === "redoing";
    const saved = new Map(isResumed ? record.undo?.saved : []);
    const [now, current] = await this.#now();
    const pending = files
      .map(({ name, from }) => ({ name, from: current.entry(name), to: from }))
      .filter(({ from, to }) => !isSame(from, to));
    const restoration = { changes: pending, target: this.#before, source: this.#after };
    this.#refuseObstacles(restoration);
    const isChanged = ({ name, from }: Change): boolean =>
      !isSame(from, this.#after.entry(name)) && !(saved.has(name) && isSame(from, saved.get(name) ?? null));
    const doubts =
      isResumed || pending.length === 0 ? [] : doubtsAbout(store, record, this.#before.snapshot, this.#after.snapshot);
    if (!force && pending.some(isChanged))
      throw this.#conflict(
        "These files have changed since the turn, so nothing was undone:",
        pending.filter(isChanged),
        say`To undo them too, set {force}. What is overwritten is saved, and {redo} brings it back.`,
      );
    if (!force && doubts.length > 0)
      throw this.#conflict(
        `The turn's changes may not be the agent's alone: ${doubts.join("; ")}. Undo would change:`,
        pending,
        say`If that is right, set {force}.`,
      );

    for (const { name, from } of pending) saved.set(name, from);
    const snapshots = [...new Set([this.#afterName, ...(isResumed ? (record.undo?.snapshots ?? []) : []), now])];
    await this.#apply(restoration, ["undoing", "undone"], { saved: [...saved], snapshots });
    if (unrecorded.length > 0) onWarning?.(cannotRestore(unrecorded.map(shownName)));
    return this.#paths([...saved.keys()]);
  }

  async redo(): Promise<string[]> {
    const { undo, turnId } = this.#record;
    if (undo === undefined) throw new ReinsError("turn_not_found", `The turn "${turnId}" has not been undone.`);
    if (undo.state === "redone") return [];
    const [, current] = await this.#now();
    const pending = undo.saved
      .map(([name, to]) => ({ name, from: current.entry(name), to }))
      .filter(({ from, to }) => !isSame(from, to));
    const restoration = { changes: pending, target: this.#after, source: this.#before };
    this.#refuseObstacles(restoration);
    // Nothing would hold what a redo overwrote, so it cannot be forced.
    const changed = pending.filter(({ name, from }) => from !== null && !isSame(from, this.#before.entry(name)));
    if (changed.length > 0)
      throw this.#conflict(
        "These files have changed since the undo, so nothing was redone:",
        changed,
        "Move them away first.",
      );
    await this.#apply(restoration, ["redoing", "redone"], undo);
    return this.#paths(undo.saved.map(([name]) => name));
  }

  async #now(): Promise<[string, Contents]> {
    const name = await takeSnapshot(this.#store);
    return [name, await Contents.of(this.#store.git(), this.#store.snapshot(name))];
  }

  /** The record is written first, so that what is about to be overwritten can always be found. */
  async #apply(
    restoration: Restoration,
    [during, after]: ["undoing", "undone"] | ["redoing", "redone"],
    kept: Pick<NonNullable<TurnRecord["undo"]>, "saved" | "snapshots">,
  ): Promise<void> {
    const undo = { ...this.#record.undo, ...kept, at: Date.now() };
    this.#store.save({ ...this.#record, undo: { ...undo, state: during } });
    await restore(this.#store, restoration);
    this.#store.save({ ...this.#record, undo: { ...undo, state: after } });
  }

  #refuseObstacles(restoration: Restoration): void {
    const blocked = obstaclesTo(this.#store.folder, restoration).map((name) => ({ name }));
    const lead =
      "Nothing was changed. Something else is in the place of these files, or their folder cannot be written:";
    if (blocked.length > 0) throw this.#conflict(lead, blocked, "Move that away first.");
  }

  #conflict(lead: string, changes: readonly { name: Name }[], cure: Words): ReinsError {
    const names = changes.map(({ name }) => name);
    const problems = this.#paths(names).map((message) => ({ message }));
    return new ReinsError("undo_conflict", joined(lead, listed(names.map(shownName)), "\n", cure), { problems });
  }

  #paths(names: readonly Name[]): string[] {
    return names.map((name) => join(this.#store.folder, shownName(name)));
  }
}
