import type { Entry, Snapshot } from "./format.ts";
import { fields, type Git, type Name, parentsOf, statWithin } from "./git.ts";
import { identityOf } from "./survey.ts";
import { usualMode } from "./take.ts";

/** A snapshot, read into memory. */
export class Contents {
  readonly snapshot: Snapshot;
  readonly unrecorded: Map<Name, Snapshot["unrecorded"][number][1]>;
  readonly modes: Map<Name, number>;
  readonly #listed: Map<Name, string>;
  #folders: Set<Name> | undefined;

  private constructor(snapshot: Snapshot, listed: Map<Name, string>) {
    this.snapshot = snapshot;
    this.unrecorded = new Map(snapshot.unrecorded);
    this.modes = new Map(snapshot.modes);
    this.#listed = listed;
  }

  static async of(git: Git, snapshot: Snapshot): Promise<Contents> {
    const lines = fields(await git(["ls-tree", "-r", "-z", "--full-tree", snapshot.tree]));
    return new Contents(snapshot, new Map(lines.map((line) => [line.slice(line.indexOf("\t") + 1), line])));
  }

  /** Two snapshots, with only the files in which they differ. That is quick in a large folder. */
  static async differing(git: Git, before: Snapshot, after: Snapshot): Promise<[Contents, Contents]> {
    if (JSON.stringify(before.modes) !== JSON.stringify(after.modes))
      return Promise.all([Contents.of(git, before), Contents.of(git, after)]);
    const listed = [new Map<Name, string>(), new Map<Name, string>()] as const;
    const parts =
      before.tree === after.tree
        ? []
        : fields(await git(["diff-tree", "-r", "-z", "--no-renames", before.tree, after.tree]));
    for (let at = 0; at < parts.length; at += 2) {
      const words = (parts[at] as string).slice(1).split(" ");
      for (const side of [0, 1] as const)
        if (Number(words[side]) > 0)
          listed[side].set(parts[at + 1] as Name, `${words[side]} blob ${words[2 + side]}\t`);
    }
    return [new Contents(before, listed[0]), new Contents(after, listed[1])];
  }

  get names(): Iterable<Name> {
    return this.#listed.keys();
  }

  get folders(): Set<Name> {
    const { folders } = this.snapshot;
    this.#folders ??= new Set([
      ...folders,
      ...[...this.names, ...folders, ...this.unrecorded.keys()].flatMap(parentsOf),
    ]);
    return this.#folders;
  }

  entry(name: Name): Entry | null {
    const [mode, , id] = this.#listed.get(name)?.split(/[ \t]/, 3) ?? [];
    if (id === undefined) return null;
    return {
      id,
      mode: mode === "120000" ? 0 : (this.modes.get(name) ?? usualMode(mode === "100755", this.snapshot.umask)),
    };
  }

  /** Whether something that was not recorded stood at this name, or may have. */
  leftOut(name: Name): boolean {
    return [name, ...parentsOf(name)].some((one) => this.unrecorded.has(one));
  }
}

export interface Change {
  name: Name;
  from: Entry | null;
  to: Entry | null;
}

export const isSame = (a: Entry | null, b: Entry | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

export interface Changes {
  /** Those of which both sides are known. */
  files: Change[];
  /** What changed too, and cannot be put back. */
  unrecorded: Name[];
}

/** What happened in `folder` between two snapshots. */
export function changesBetween(before: Contents, after: Contents, folder: string): Changes {
  const lost = [...before.unrecorded].filter(
    ([name, { identity }]) => after.unrecorded.get(name)?.identity !== identity,
  );
  const moved = new Set(lost.map(([, { identity }]) => identity));
  /** A file that was not recorded, under a new name, may be the only copy. */
  const wasMovedIn = (name: Name): boolean =>
    moved.size > 0 &&
    [name, ...parentsOf(name)].some((one) => {
      const stats = statWithin(folder, one);
      return stats !== undefined && moved.has(identityOf(stats));
    });
  const files: Change[] = [];
  const unrecorded = new Set<Name>();
  for (const name of [...new Set([...before.names, ...after.names])].sort()) {
    const [from, to] = [before.entry(name), after.entry(name)];
    if (isSame(from, to) || (from === null && before.leftOut(name))) continue;
    if (to === null ? after.unrecorded.has(name) : wasMovedIn(name)) unrecorded.add(name);
    else files.push({ name, from, to });
  }
  for (const name of new Set([...before.unrecorded.keys(), ...after.unrecorded.keys()])) {
    const [was, is] = [before.unrecorded.get(name), after.unrecorded.get(name)];
    // One that a changed rule now records or leaves out has not changed by that.
    const stats = is === undefined ? statWithin(folder, name) : undefined;
    const isKept = stats !== undefined && [was?.stamp, ""].includes(`${stats.size} ${stats.mtimeNs}`);
    if (!isKept && (was?.stamp !== is?.stamp || was?.identity !== is?.identity)) unrecorded.add(name);
  }
  return { files, unrecorded: [...unrecorded].sort() };
}
