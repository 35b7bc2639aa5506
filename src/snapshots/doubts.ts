import { isInside } from "../policy/paths.ts";
import type { Snapshot, TurnRecord } from "./format.ts";
import { isRunning, Store } from "./store.ts";

/** The turns in this folder, and in the folders above and below it. */
export function neighbours(store: Store, turnId: string): TurnRecord[] {
  const related = Store.all().filter(({ folder }) => isInside(folder, store.folder) || isInside(store.folder, folder));
  return related.flatMap((one) => one.records()).filter((record) => record.turnId !== turnId);
}

/** Why the changes of a turn may not be the agent's alone. */
export function doubtsAbout(store: Store, record: TurnRecord, before: Snapshot, after: Snapshot): string[] {
  const { startedAt, endedAt = Number.POSITIVE_INFINITY } = record;
  const others = neighbours(store, record.turnId);
  const overlaps = record.overlaps || others.some((other) => other.startedAt > startedAt && other.startedAt < endedAt);
  const heads = new Map(after.heads);
  return [
    record.after === undefined
      ? "it has no snapshot of its end, so later edits look like the agent's"
      : overlaps && "another turn ran in the folder at the same time",
    before.heads.some(([name, head]) => (heads.get(name) ?? head) !== head) &&
      "it moved git's HEAD, and undo does not move that back",
    others.some(isRunning) && "another turn is running in the folder now",
  ].filter((doubt) => typeof doubt === "string");
}
