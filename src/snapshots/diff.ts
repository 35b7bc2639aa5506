import { isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Policy } from "../policy/policy.ts";
import type { Change, Contents } from "./changes.ts";
import type { Entry, TurnRecord } from "./format.ts";
import { asInput, bytesOf, type Name, shownName } from "./git.ts";
import type { Store } from "./store.ts";

const EMPTY_FILE = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

const gitMode = ({ mode }: Entry): string => (mode === 0 ? "120000" : mode & 0o100 ? "100755" : "100644");

/** Runs `work` with an index of git's that holds only these entries. */
export async function withIndex<Value>(
  store: Store,
  entries: readonly (readonly [Name, Entry])[],
  work: (env: { GIT_INDEX_FILE: string }) => Promise<Value>,
): Promise<Value> {
  const env = { GIT_INDEX_FILE: join(store.path, "index-scratch") };
  const clear = (): void =>
    ["", ".lock"].forEach((ending) => void rmSync(env.GIT_INDEX_FILE + ending, { force: true }));
  clear();
  try {
    const input = asInput(entries.map(([name, entry]) => `${gitMode(entry)} ${entry.id}\t${name}`));
    await store.git()(["update-index", "-z", "--index-info"], { env, input });
    return await work(env);
  } finally {
    clear();
  }
}

/** The changes that a diff may show: none of a denied file, nor of a copy of one. */
export function withoutDenied(
  changes: readonly Change[],
  { hidden }: TurnRecord,
  folder: string,
  sides: readonly Contents[],
): Change[] {
  if (hidden.rules.length === 0) return [...changes];
  const policy = new Policy({ deny: hidden.rules }, {}, { cwd: folder, home: hidden.home, addDirs: hidden.addDirs });
  const denied = new Set(
    [...new Set(sides.flatMap((side) => [...side.names]))].filter((name) =>
      policy.deny.denyingAny({ tool: "read" }, [join(folder, shownName(name))]),
    ),
  );
  const contents = new Set(sides.flatMap((side) => [...denied].map((name) => side.entry(name)?.id ?? EMPTY_FILE)));
  contents.delete(EMPTY_FILE);
  return changes.filter(
    ({ name, from, to }) => !denied.has(name) && !contents.has(from?.id ?? "") && !contents.has(to?.id ?? ""),
  );
}

/** The changes as a diff that `git apply` takes. */
export async function unifiedDiffOf(store: Store, changes: readonly Change[]): Promise<string> {
  const git = store.git();
  const trees: string[] = [];
  for (const side of ["from", "to"] as const) {
    const entries = changes.flatMap((change) => (change[side] ? [[change.name, change[side]] as const] : []));
    trees.push((await withIndex(store, entries, (env) => git(["write-tree"], { env }))).toString().trim());
  }
  const diff = (setting: string): Promise<Buffer> =>
    git(["-c", setting, "diff-tree", "-p", "--binary", "--find-renames", ...trees]);
  const plain = await diff("core.quotePath=false");
  if (isUtf8(plain)) return plain.toString();
  // A string cannot hold text in another encoding, so such a file is given as a binary one.
  const sections = (output: Buffer): Buffer[] =>
    output
      .toString("latin1")
      .split(/(?<=\n)(?=diff --git )/)
      .map(bytesOf);
  const encoded = sections(await diff("diff.stored.binary=true"));
  return sections(plain)
    .map((section, at) => (isUtf8(section) ? section : encoded[at]))
    .join("");
}
