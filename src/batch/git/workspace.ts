import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import type { JobRecord } from "../../core/entries/batch.ts";
import type { Secrets } from "../../session/events/secrets.ts";
import { messageOf } from "../../support/errors.ts";
import { commitAll, contains, merge, settle } from "./branch.ts";
import { aside, noteByProducts } from "./by-products.ts";
import { saveDiff } from "./diff.ts";
import { GitError } from "./git.ts";
import { leftovers } from "./leftovers.ts";
import { type Site, writeNotes } from "./notes.ts";
import type { Origin } from "./origins.ts";
import { discard, unlock } from "./site.ts";
import { declaredLinks } from "./submodules.ts";

/** What has become of an attempt's changes. */
export interface Saved extends Pick<JobRecord, "branch" | "diff" | "diffstat" | "warnings"> {
  /** The branch that the job's began on, if it began on one. */
  baseBranch?: string | undefined;
}

export interface Saving {
  message: string;
  isCompleted: boolean;
  /** The absolute paths of the files that the agent's tools have edited. */
  edited: readonly string[];
  diffFile: string;
  secrets: Secrets;
}

/** One attempt's use of a job's repository. */
export class Workspace {
  readonly cwd: string;
  readonly #site: Site;
  readonly #origin: Origin;
  #opened = "";

  constructor(site: Site, origin: Origin) {
    this.#site = site;
    this.#origin = origin;
    this.cwd = join(site.git.folder, origin.inside);
  }

  /**
   * Makes the folder ready for an agent. `setUp` is called once for a folder, and before the work of an earlier attempt
   * is brought in: it runs outside the sandbox, so it must find nothing that an agent wrote.
   */
  async open(setUp: (() => Promise<void>) | undefined): Promise<void> {
    const [site, origin] = [this.#site, this.#origin];
    const { git, notes } = site;
    if (notes.isReady) {
      await unlock(site);
      await noteByProducts(site);
      await origin.refresh(git);
    } else if (setUp) await aside(site, setUp);
    // An attempt on another machine may have got further, or a person may have added to the branch.
    const seen = await origin.tipOf(git, notes.branch);
    if (seen !== undefined && !notes.isReady)
      await git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", seen);
    else if (seen !== undefined && seen !== notes.seen && !(await contains(git, seen)))
      await merge(git, seen).catch((error: unknown) => {
        const problem = `${notes.branch} has new commits in ${origin.repo}, which do not merge with the job's work`;
        throw new GitError(`${problem}. Merge ${seen} in ${git.folder}. ${messageOf(error)}`);
      });
    writeNotes(site, { isReady: true, seen });
    this.#opened = (await git.commitOf(`refs/heads/${notes.branch}`)) ?? notes.base.commit;
  }

  /** Runs the user's check on the files that the branch is going to have. */
  async check<Value>(message: string, line: () => Promise<Value>): Promise<Value> {
    await settle(this.#site, this.#opened, message);
    return aside(this.#site, line);
  }

  /** Commits the work, and gives the origin the branch. A clone is removed once a completed job's work is all there. */
  async save({ message, isCompleted, edited, diffFile, secrets }: Saving): Promise<Saved> {
    const [site, origin] = [this.#site, this.#origin];
    const { git, notes } = site;
    await unlock(site);
    await settle(site, this.#opened, message);
    await commitAll(site, message);
    // The agent may have rewritten commits that the origin has. With this merge, no push needs force.
    if (notes.seen && !(await contains(git, notes.seen))) await merge(git, notes.seen, "--strategy=ours");
    const changes = await saveDiff(git, notes.base.commit, diffFile, secrets);
    const hasBranch = !origin.isRemote || changes.diffstat.files > 0 || notes.seen !== undefined;
    if (hasBranch) await origin.receive(git, notes.branch);
    const ignored = [...new Set([...notes.ignored, ...(await this.#ignored(edited))])];
    writeNotes(site, { seen: hasBranch ? await git.commitOf("HEAD") : undefined, ignored });

    const left = await leftovers(site);
    const empty = (await declaredLinks(git)).filter(([path]) => !Object.hasOwn(notes.filled, path));
    const warnings = [
      ...empty.map(([path]) => `The submodule ${path} could not be filled for the job.`),
      ...(left.length > 0 ? [`Some work is only in ${git.folder}, and not on the branch: ${left.join("; ")}.`] : []),
    ];
    if (origin.isRemote && isCompleted && left.length === 0) await discard(git.folder);
    const branch = hasBranch ? { branch: notes.branch, baseBranch: notes.base.branch } : {};
    return { ...branch, ...changes, ...(warnings.length > 0 && { warnings }) };
  }

  async #ignored(paths: readonly string[]): Promise<string[]> {
    const { git } = this.#site;
    const inside = paths.map((path) => relative(git.folder, path)).filter((path) => !/^\.(\.|git)(\/|$)/.test(path));
    if (inside.length === 0) return [];
    const input = inside.map((path) => `./${path}\0`).join("");
    // It fails when it finds none.
    const found = await git.call(["check-ignore", "-z", "--stdin"], { input, read: text }).catch(() => "");
    return found.split("\0").flatMap((path) => path.slice(2) || []);
  }
}
