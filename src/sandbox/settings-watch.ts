// Settings that exist are mounted read-only. One that is absent cannot be, so it is watched for instead.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { MatchIndex } from "../policy/match-index.ts";
import { isSettings, wayFrom } from "../policy/paths.ts";
import { entriesOf, statOf } from "./view.ts";

/** How many levels are searched in a project that is too large for more. */
const SHALLOW = 3;
/** A quick test of a path's end. */
const MAY_BE_SETTINGS = /\/(\.|opencode\.|\.github\/)[^/]*$/i;

/** The settings at the top of a folder. With a HEAD there and no .git, git takes the folder itself for a repository. */
export function settingsAt(folder: string): string[] {
  const entries = [...entriesOf(folder), ...entriesOf(join(folder, ".github"))];
  const settings = entries.filter((path) => isSettings(path, [folder]));
  const head = join(folder, "HEAD");
  return entries.includes(head) && !entries.includes(join(folder, ".git")) ? [...settings, head] : settings;
}

/** Finds the settings in the folders below some roots. Packages ship such files, and must stay removable. */
export class NestedSettings {
  #index: MatchIndex;
  readonly #roots: readonly string[];
  #depth = Number.POSITIVE_INFINITY;

  constructor(roots: readonly string[]) {
    this.#roots = roots;
    this.#index = this.#newIndex();
  }

  async below(roots: readonly string[]): Promise<string[]> {
    try {
      return (await Promise.all(roots.map((root) => this.#index.below(root)))).flat();
    } catch (error) {
      if (this.#depth === SHALLOW) throw error;
      this.#depth = SHALLOW;
      this.#index = this.#newIndex();
      return this.below(roots);
    }
  }

  #newIndex(): MatchIndex {
    const [roots, depth] = [this.#roots, this.#depth];
    const isNear = (folder: string): boolean =>
      roots.some((root) => (wayFrom(root, folder)?.split("/").length ?? depth) < depth);
    const matches = (path: string): boolean => MAY_BE_SETTINGS.test(path) && isSettings(path, roots);
    const mayMatchBelow = (folder: string): boolean => !folder.endsWith("/node_modules") && isNear(folder);
    return new MatchIndex([{ matches, mayMatchBelow, bases: [] }]);
  }
}

/** A link is not held by its target's mount, so it could be replaced. */
function identityOf(path: string): string {
  const stats = statOf(path);
  return stats?.isSymbolicLink() ? `${path} ${stats.ino} ${stats.ctimeMs}` : path;
}

/** Notices the settings that appear at the top of some folders, and some files that would be loaded outside. */
export class SettingsWatch {
  readonly folders = new Set<string>();
  readonly #files = new Set<string>();
  readonly #known = new Set<string>();

  /** Watches these too. What is there now is the user's. */
  add(folders: readonly string[], files: readonly string[]): void {
    const found = [
      ...folders.filter((folder) => !this.folders.has(folder)).flatMap(settingsAt),
      ...files.filter((file) => !this.#files.has(file) && statOf(file)),
    ];
    for (const path of found) this.#known.add(identityOf(path));
    for (const folder of folders) this.folders.add(folder);
    for (const file of files) this.#files.add(file);
  }

  /** Renames each new one, so that no agent loads it. Returns their new paths. */
  setAside(): string[] {
    const found = [...[...this.folders].flatMap(settingsAt), ...this.#files];
    return found.flatMap((path) => {
      if (statOf(path) === undefined || this.#known.has(identityOf(path))) return [];
      let target = `${path}.blocked`;
      for (let number = 2; statOf(target) !== undefined; number++) target = `${path}.blocked-${number}`;
      renameSync(path, target);
      return target;
    });
  }
}
