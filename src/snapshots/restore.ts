// The only code that changes the user's files.
import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  lchownSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldOnce } from "node:timers/promises";
import type { Change, Contents } from "./changes.ts";
import { withIndex } from "./diff.ts";
import type { Entry } from "./format.ts";
import { diskPath, type Name, parentsOf, statAt, statWithin } from "./git.ts";
import type { Store } from "./store.ts";

/** A file is written beside its place under this name, and then renamed. */
const DRAFT = ".reins-undo";
const draftOf = (name: Name): Name => name.replace(/[^/]*$/, DRAFT);

export interface Restoration {
  /** `from` is what is there now. */
  changes: Change[];
  /** The folders as they must be afterwards, and as the other side had them. */
  target: Contents;
  source: Contents;
}

/** The names that cannot be written without destroying something that is not recorded, or cannot be written at all. */
export function obstaclesTo(folder: string, { changes }: Restoration): Name[] {
  const removed = new Set(changes.flatMap(({ name, from, to }) => (from && !to ? name : [])));
  const isClear = (name: Name): boolean =>
    statAt(folder, name)?.isDirectory()
      ? readdirSync(diskPath(folder, name), "latin1").every((entry) => entry === DRAFT || isClear(`${name}/${entry}`))
      : removed.has(name);
  const isBlocked = ({ name, from }: Change): boolean => {
    const parents = parentsOf(name);
    const first = parents.findIndex((parent) => !statAt(folder, parent)?.isDirectory());
    try {
      accessSync(diskPath(folder, (first < 0 ? parents.at(-1) : parents[first - 1]) ?? "."), constants.W_OK);
    } catch {
      return true;
    }
    const inTheWay = parents[first] ?? (from === null ? name : undefined);
    return inTheWay !== undefined && statAt(folder, inTheWay) !== undefined && !isClear(inTheWay);
  };
  return changes.filter(isBlocked).map(({ name }) => name);
}

/** Each step can be made again, so a run that was cut short is finished by the next. */
export async function restore(store: Store, { changes, target, source }: Restoration): Promise<void> {
  const { folder } = store;
  const written = changes.flatMap(({ name, to }) => (to ? [[name, to] as const] : []));
  const stage = join(store.path, "stage");
  rmSync(stage, { recursive: true, force: true });
  // All is read from the store before anything is changed. A link is staged as a file that holds its target.
  const staged = written.map(([, { id }], index) => [`${index}`, { id, mode: 0o644 }] as const);
  await withIndex(store, staged, (env) => store.git()(["checkout-index", "--all", `--prefix=${stage}/`], { env }));

  for (const { name, to } of changes) if (to === null && statWithin(folder, name)) rmSync(diskPath(folder, name));
  for (const name of [...source.folders]
    .filter((one) => !target.folders.has(one) && !target.leftOut(one))
    .sort()
    .reverse())
    removeIfEmpty(folder, name);
  for (const name of [...target.folders].filter((one) => !source.folders.has(one)).sort())
    makeFolders(folder, name, target);
  for (const [index, [name, entry]] of written.entries()) {
    if (index % 200 === 199) await yieldOnce();
    put(folder, name, entry, join(stage, `${index}`), target);
  }
  rmSync(stage, { recursive: true, force: true });
}

function removeIfEmpty(folder: string, name: Name): void {
  if (!statWithin(folder, name)?.isDirectory()) return;
  rmSync(diskPath(folder, `${name}/${DRAFT}`), { force: true });
  if (readdirSync(diskPath(folder, name)).length === 0) rmdirSync(diskPath(folder, name));
}

/** Root must not leave files of its own in another user's folder. */
function adopt(folder: string, name: Name, like: Name): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = statAt(folder, like) ?? statSync(diskPath(folder, parentsOf(name).at(-1) ?? "."));
  lchownSync(diskPath(folder, name), Number(uid), Number(gid));
}

/** Stops at anything that is no folder, so that nothing is ever written through a link. Returns whether it got to the end. */
function makeFolders(folder: string, last: Name, target: Contents): boolean {
  for (const name of [...parentsOf(last), last]) {
    const stats = statAt(folder, name);
    if (stats !== undefined && !stats.isDirectory()) return false;
    if (stats !== undefined) continue;
    mkdirSync(diskPath(folder, name));
    chmodSync(diskPath(folder, name), (target.modes.get(name) ?? 0o777 & ~target.snapshot.umask) | 0o700);
    adopt(folder, name, parentsOf(name).at(-1) ?? ".");
  }
  return true;
}

function put(folder: string, name: Name, { mode }: Entry, content: string, target: Contents): void {
  const parent = parentsOf(name).at(-1);
  if (parent !== undefined && !makeFolders(folder, parent, target))
    throw new Error("a folder was replaced during the undo");
  const [path, draft] = [diskPath(folder, name), diskPath(folder, draftOf(name))];
  const clear = (inner: Name): void => {
    if (!statAt(folder, inner)?.isDirectory()) return;
    for (const entry of readdirSync(diskPath(folder, inner), "latin1")) clear(`${inner}/${entry}`);
    removeIfEmpty(folder, inner);
  };
  clear(name);
  rmSync(draft, { force: true });
  if (mode === 0) symlinkSync(readFileSync(content), draft);
  else {
    // The copy gets this mode, so a private file is never open to others.
    chmodSync(content, 0o600);
    copyFileSync(content, draft, constants.COPYFILE_EXCL);
  }
  adopt(folder, draftOf(name), name);
  if (mode !== 0) chmodSync(draft, mode);
  renameSync(draft, path);
}
