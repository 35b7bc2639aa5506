// From a session's bounds to the disk as its next command sees it.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { followLinks } from "../files/links.ts";
import { isInside } from "../policy/paths.ts";
import type { Bounds } from "./bounds.ts";
import { settingsAt } from "./settings-watch.ts";
import { entriesOf, statOf, View } from "./view.ts";

export const SETTINGS = "git's and the agents' settings are read-only";
export const LOADED_OUTSIDE = "a program outside the sandbox loads it";
const LOG_INS = "it may hold log-ins";
/** Each entry of a home folder is a mount, and a mount costs time. */
const MOST_HOME_ENTRIES = 400;
/** So is each long output that an agent has saved. Commands get the latest, and file tools all. */
const MOST_OUTPUTS = 20;

const exists = (path: string): boolean => statOf(path) !== undefined;
const present = (paths: readonly string[]): string[] =>
  [...new Set(paths)].filter(exists).map(followLinks).filter(exists);
const temporaryFolders = (): string[] => [...new Set(["/tmp", tmpdir()].map(followLinks))];

/** Each step outranks those before it. */
export async function viewOf(bounds: Bounds): Promise<View> {
  const { policy } = bounds;
  const [deniedReads, deniedEdits] = [await policy.deniedPaths("read"), await policy.deniedPaths("edit")];
  const nested = await bounds.firstSettings();
  const view = new View();
  replaceTemporary(view, bounds);
  grant(view, bounds);
  hideLogIns(view, bounds);
  protectSettings(view, bounds, nested);
  showOwnPlaces(view, bounds);
  for (const path of present(deniedEdits)) view.protect(path, "a rule denies editing it");
  removeTokens(view, bounds);
  const scratch = bounds.scratch ? [bounds.scratch.control] : [];
  // The project stays within reach when a folder above it is denied.
  for (const path of bounds.denyRead)
    deny(
      view,
      path,
      "--sandbox-deny-read names it",
      bounds.isGranted(path) ? scratch : [...scratch, ...bounds.granted],
    );
  for (const path of deniedReads) deny(view, path, "a rule denies reading it", scratch);
  view.pin();
  return view;
}

/** The entries of the machine's temporary folders that the session lives in. The rest are other sessions' files. */
export function neededInTemporary({ granted, needed }: Bounds): string[] {
  const folders = temporaryFolders();
  const entries = folders.flatMap((folder) =>
    [...granted, ...needed]
      .filter((path) => path.startsWith(`${folder}/`))
      .map((path) => join(folder, path.slice(folder.length).split("/")[1] ?? "")),
  );
  return [...new Set(entries)].filter((path) => !folders.includes(path));
}

function replaceTemporary(view: View, bounds: Bounds): void {
  const source = bounds.scratch?.temporary ?? "/nonexistent";
  for (const path of temporaryFolders()) view.set({ path, access: "write", source });
  for (const path of neededInTemporary(bounds))
    if (statOf(path)?.isSymbolicLink() === false) view.set({ path, access: "read" });
}

function grant(view: View, { policy, writable, scratch }: Bounds): void {
  const why = policy.mode === "read-only" ? "the mode is read-only" : "it is outside --write-path";
  for (const path of policy.roots) view.set({ path, access: "read", why });
  for (const path of writable) view.set({ path, access: "write" });
  if (scratch === undefined) return;
  view.cover({ path: scratch.control, access: "hidden" });
  for (const path of [scratch.temporary, scratch.shared]) view.set({ path, access: "write" });
  for (const path of scratch.reserved) view.protect(path, LOADED_OUTSIDE);
}

function hideLogIns(view: View, bounds: Bounds): void {
  const { homes, granted, needed } = bounds;
  const hidden = new Set(present(bounds.hidden));
  // A mount over a file is lost when the file is replaced, as log-ins often are. So a home is built without them.
  for (const home of homes) {
    if (home === "/" || granted.includes(home) || view.access(home) !== "read" || !exists(home)) continue;
    const entries = entriesOf(home);
    if (entries.length > MOST_HOME_ENTRIES) continue;
    view.set({ path: home, access: "hidden", why: LOG_INS });
    for (const path of entries)
      if (!hidden.has(path) && !path.startsWith(`${home}/.claude.json`) && !view.has(path))
        view.set({ path, access: "read" });
  }
  for (const path of hidden)
    if (!granted.includes(path) && view.access(path) !== "hidden") view.set({ path, access: "hidden", why: LOG_INS });
  for (const path of needed) {
    const isCaught = view.at(path).why === LOG_INS && !hidden.has(path) && !homes.includes(path);
    if (isCaught && exists(path) && followLinks(path) === path) view.set({ path, access: "read" });
  }
}

function protectSettings(view: View, bounds: Bounds, nested: readonly string[]): void {
  const { granted, repositories, emptySubmodules, loadedOutside } = bounds;
  for (const path of present([...granted.flatMap(settingsAt), ...nested, ...repositories, ...emptySubmodules]))
    view.protect(path, SETTINGS);
  for (const path of present(loadedOutside)) view.protect(path, LOADED_OUTSIDE);
}

function showOwnPlaces(view: View, bounds: Bounds): void {
  const places = bounds.policy.own.all;
  const outputs = places.filter(({ path, use }) => use === "read" && statOf(path)?.isFile());
  const old = new Set(outputs.slice(0, -MOST_OUTPUTS));
  for (const { path, use } of places.filter((place) => !old.has(place))) {
    if (use === "memory" || followLinks(path) !== path || !exists(path)) continue;
    const isInProject = bounds.policy.roots.some((root) => isInside(path, root));
    if (use === "scratch" && !isInProject) view.set({ path, access: "write" });
    else if (view.access(path) === "hidden") view.set({ path, access: "read" });
  }
}

function removeTokens(view: View, { withoutTokens, scratch }: Bounds): void {
  for (const [index, path] of [...withoutTokens.keys()].entries()) {
    const source = join(scratch?.control ?? "/", `git-${index}`);
    if (view.access(path) !== "hidden" && exists(path))
      view.set({ path, access: "read", source, why: "it holds a token" });
  }
}

/** Denies a path and all below it, but for what lies in the folders of `kept`. */
function deny(view: View, path: string, why: string, kept: readonly string[]): void {
  const below = view.below(path);
  const isShown = /write|read/.test(view.access(path)) || view.has(path) || below.length > 0;
  if (!isShown || !exists(path)) return;
  view.cover({ path, access: "denied", why });
  for (const mount of below) if (kept.some((one) => isInside(one, path) && isInside(mount.path, one))) view.set(mount);
}
