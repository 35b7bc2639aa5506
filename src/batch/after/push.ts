import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { PushedJob, PushOptions } from "../../core/entries/batch.ts";
import { Secrets } from "../../session/events/secrets.ts";
import { compact } from "../../support/json.ts";
import { invalidOptions, refuse, say } from "../../support/problems.ts";
import { callback, name, optionProblems, strictObject } from "../../support/schema.ts";
import { checkoutAround } from "../git/copy.ts";
import { Git, GitError } from "../git/git.ts";
import { runnerShape } from "../input/options.ts";
import { Keeper, trustedState } from "../state/keeper.ts";
import type { Ledger } from "../state/ledger.ts";
import { jobFolder } from "../state/places.ts";
import { lastAttempts } from "../state/records.ts";
import { Forge, ForgeError, type Proposal } from "./pull-requests.ts";
import { addressOf, pushBranch, remoteOf } from "./remotes.ts";

const { state, signal } = runnerShape;
const [pullRequests, draft, dryRun] = [z.boolean(), z.boolean(), z.boolean()];
const schema = strictObject({
  state,
  signal,
  agent: name,
  remote: name,
  pullRequests,
  draft,
  dryRun,
  onJob: callback,
}).partial();

/** A completed job that has changed something. Without `repo`, it last ran under format 1. */
interface Candidate extends Omit<Proposal, "repo" | "cwd"> {
  id: string;
  repo: string | undefined;
  /** Its branch is in a checkout. That of a job with a `repo` was pushed when the job ended. */
  isLocal: boolean;
}

function* candidatesIn(ledger: Ledger, agent: string | undefined): Generator<Candidate> {
  for (const { id, brief, outcome } of lastAttempts(ledger)) {
    const { branch, diff, baseBranch: base, title = id, result } = outcome ?? {};
    if (ledger.job(id).status !== "completed" || !branch || !diff) continue;
    if (agent !== undefined && (ledger.comparisonOf(id)?.agent ?? brief?.agent) !== agent) continue;
    yield { id, repo: brief?.repo, isLocal: !brief?.isClone, branch, base, title, body: result?.text ?? "" };
  }
}

function assertChosen(ledger: Ledger, agent: string | undefined): void {
  const { rivals, ids } = ledger;
  const known = new Set(rivals.length > 0 ? rivals : [...ids].flatMap((id) => ledger.job(id).ownAgent ?? []));
  if (agent === undefined ? rivals.length > 1 : !known.has(agent))
    throw invalidOptions(say`Choose whose branches to push: give {agent} one of ${[...known].sort().join(", ")}.`);
}

class Pusher {
  readonly #keeper: Keeper;
  readonly #options: PushOptions;
  readonly #forge: Forge | undefined;

  constructor(keeper: Keeper, options: PushOptions, forge: Forge | undefined) {
    [this.#keeper, this.#options, this.#forge] = [keeper, options, forge];
  }

  async push(job: Candidate): Promise<PushedJob> {
    const { ledger, env } = this.#keeper;
    const told: PushedJob = { id: job.id, repo: job.repo ?? "", branch: job.branch, status: "up_to_date" };
    try {
      const place = job.isLocal ? await this.#fromCheckout(job, told) : { repo: told.repo, cwd: ledger.state };
      if (this.#forge) await this.#propose(this.#forge, { ...job, ...place }, told);
      return told;
    } catch (error) {
      if (!(error instanceof GitError || error instanceof ForgeError)) throw error;
      return { ...told, status: "failed", message: new Secrets(env).mask(error.message) };
    }
  }

  async #fromCheckout({ id, repo, branch, base }: Candidate, told: PushedJob): Promise<Pick<Proposal, "repo" | "cwd">> {
    const { ledger, env } = this.#keeper;
    const { dryRun = false } = this.#options;
    // Format 1 does not name the repository, but a job's worktree shares its refs and remotes.
    const checkout = await checkoutAround(new Git(".", env).at(repo ?? jobFolder(ledger.state, id))).catch(
      (error: unknown) => {
        if (repo !== undefined) throw error;
        throw new GitError(
          `The journal is of format 1, and does not name this job's repository. Unless the job had a repo, push ${branch} by hand.`,
        );
      },
    );
    const { git } = checkout;
    const remote = await remoteOf(git, base, this.#options.remote);
    Object.assign(told, { repo: git.folder, remote });
    const [commit, { pushed }] = [await git.commitOf(`refs/heads/${branch}`), ledger.job(id)];
    if (commit === undefined && pushed === undefined)
      throw new GitError(`${git.folder} no longer has the branch ${branch}.`);
    // A branch that was merged and deleted on the remote must not come back.
    if (commit !== undefined && pushed !== `${remote} ${commit}`) {
      if (await pushBranch(checkout, remote, branch, dryRun)) told.status = "pushed";
      if (!dryRun) this.#keeper.note({ type: "pushed", job: id, remote, commit });
    }
    return { repo: await addressOf(git, remote), cwd: git.folder };
  }

  async #propose(forge: Forge, proposal: Proposal, told: PushedJob): Promise<void> {
    const { dryRun, draft = false } = this.#options;
    const noted = this.#keeper.ledger.job(told.id).pullRequest;
    // One may have been opened just before a crash, or by hand.
    const found = noted ?? (await forge.find(proposal));
    const url = found ?? (dryRun ? undefined : await forge.open(proposal, draft));
    told.pullRequest = compact({ url, isNew: found === undefined });
    if (!dryRun && noted === undefined && url) this.#keeper.note({ type: "pull_request", job: told.id, url });
  }
}

export async function push(options: PushOptions): Promise<PushedJob[]> {
  refuse(optionProblems(schema, options));
  if (options.draft && !options.pullRequests) throw invalidOptions(say`{draft} needs {pullRequests}.`);
  return Keeper.hold(await trustedState(options.state), options.signal, async (keeper) => {
    const { ledger } = keeper;
    assertChosen(ledger, options.agent);
    const bodyFile = join(ledger.state, "pull-request.md");
    const forge = options.pullRequests ? new Forge(keeper.env, bodyFile) : undefined;
    await forge?.assertInstalled();
    const pusher = new Pusher(keeper, options, forge);
    const all: PushedJob[] = [];
    for (const job of candidatesIn(ledger, options.agent)) {
      keeper.checkpoint(options.signal);
      all.push(await pusher.push(job));
      options.onJob?.(all.at(-1) as PushedJob);
    }
    rmSync(bodyFile, { force: true });
    return all;
  });
}
