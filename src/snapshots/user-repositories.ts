// What the user's own git says of the folder. These commands only read.
import { statSync } from "node:fs";
import { join } from "node:path";
import { buildEnvironment } from "../process/environment.ts";
import type { Cache } from "./format.ts";
import { asInput, fields, type Git, gitIn, type Name, shownName, statWithin } from "./git.ts";
import type { Store } from "./store.ts";

/** A git hook that runs reins passes these on, and they outrank the directory. */
const PLACING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|\w+_PATHSPECS)$/;
/** Each costs a process for each snapshot. */
const MOST_REPOSITORIES = 50;

export class UserRepositories {
  /** By the folder of each, where "" is the repository that holds the recorded folder. */
  readonly known: Map<Name, Cache["repositories"][number][1]>;
  readonly heads = new Map<Name, string>();
  readonly #store: Store;
  readonly #signal: AbortSignal | undefined;
  readonly #tracked = new Set<Name>();
  #usesOwnRules = false;

  constructor(store: Store, cached: Cache["repositories"], signal: AbortSignal | undefined) {
    this.known = new Map([["", { stamp: "", tracked: [] }], ...cached]);
    this.#store = store;
    this.#signal = signal;
  }

  async refresh(): Promise<void> {
    for (const name of this.known.keys())
      if (name !== "" && !statWithin(this.#store.folder, `${name}/.git`)) this.known.delete(name);
    await Promise.all([...this.known.keys()].slice(0, MOST_REPOSITORIES).map((name) => this.#look(name)));
  }

  /** For a folder in which a .git has been found. */
  async add(name: Name): Promise<void> {
    if (this.known.has(name)) return;
    this.known.set(name, { stamp: "", tracked: [] });
    if (this.known.size <= MOST_REPOSITORIES) await this.#look(name);
  }

  /** Whether a repository tracks this file, or one below this folder, in spite of a rule that ignores it. */
  tracks(name: Name): boolean {
    return this.#tracked.has(name);
  }

  /** Those of some names that git ignores. */
  async ignored(names: readonly Name[]): Promise<Set<Name>> {
    if (names.length === 0) return new Set();
    // With the "./", a name that begins with a colon is no magic word.
    const call = {
      input: asInput(names.map((name) => `./${name}`)),
      tolerates: [1],
      env: this.#usesOwnRules ? {} : this.#store.placing,
    };
    const output = await this.#git("")(["check-ignore", "--no-index", "--stdin", "-z"], call);
    return new Set(fields(output).map((name) => name.slice(2)));
  }

  #git(name: Name): Git {
    const env = { ...buildEnvironment({}, PLACING), GIT_OPTIONAL_LOCKS: "0" };
    return gitIn(join(this.#store.folder, shownName(name)), env, this.#signal);
  }

  async #look(name: Name): Promise<void> {
    const git = this.#git(name);
    // With no commit yet, it prints the first two lines and fails.
    const asked = ["rev-parse", "--show-prefix", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD"];
    const [prefix, folder, ...head] = (await git(asked, { tolerates: [128] }).catch(() => "")).toString().split("\n");
    if (!folder || (name !== "" && prefix !== "")) return;
    // Inside an ignored folder, the repository's rules would leave nothing to record.
    if (prefix !== "" && (await git(["check-ignore", "--no-index", "."], { tolerates: [1] })).length > 0) return;
    this.#usesOwnRules ||= name === "";
    this.heads.set(name, head.join(" ").trim());
    const index = statSync(join(folder, "index"), { bigint: true, throwIfNoEntry: false });
    const stamp = `${index?.ino} ${index?.mtimeNs}`;
    if (this.known.get(name)?.stamp !== stamp) {
      const tracked = fields(await git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]));
      this.known.set(name, { stamp, tracked: tracked.map((one) => (name === "" ? one : `${name}/${one}`)) });
    }
    for (const file of this.known.get(name)?.tracked ?? [])
      for (let end = file.length; end > 0; end = file.lastIndexOf("/", end - 1)) this.#tracked.add(file.slice(0, end));
  }
}
