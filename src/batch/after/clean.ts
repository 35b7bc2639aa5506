import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { CleanedJob, CleanOptions } from "../../core/entries/batch.ts";
import { removeFolder } from "../../process/remove-folder.ts";
import { messageOf } from "../../support/errors.ts";
import { refuse } from "../../support/problems.ts";
import { callback, optionProblems, strictObject } from "../../support/schema.ts";
import { Git } from "../git/git.ts";
import { leftovers } from "../git/leftovers.ts";
import { BLANK_NOTES, readNotes } from "../git/notes.ts";
import { discard, UNFINISHED, worktreeEntry } from "../git/site.ts";
import { runnerShape } from "../input/options.ts";
import { Keeper, trustedState } from "../state/keeper.ts";
import { jobFolder, workFolder } from "../state/places.ts";

const { state, signal } = runnerShape;
const schema = strictObject({ state, signal, dryRun: z.boolean(), onJob: callback }).partial();

async function cleanOne(git: Git, dryRun: boolean | undefined): Promise<string | undefined> {
  try {
    const entry = await worktreeEntry(git);
    const notes = (entry === undefined && readNotes(git.folder)) || BLANK_NOTES;
    const left = notes.isReady ? await leftovers({ git, notes }, entry !== undefined) : [];
    if (left.length > 0) return `It holds the only copy of ${left.join("; ")}.`;
    if (dryRun) return undefined;
    await discard(git.folder);
    if (entry !== undefined) await removeFolder(entry);
    return undefined;
  } catch (error) {
    return `reins cannot tell what it holds. ${messageOf(error)}`;
  }
}

export async function clean(options: CleanOptions): Promise<CleanedJob[]> {
  refuse(optionProblems(schema, options));
  return Keeper.hold(await trustedState(options.state), options.signal, async (keeper) => {
    const { ledger, env } = keeper;
    const work = workFolder(ledger.state);
    if (!lstatSync(work, { throwIfNoEntry: false })?.isDirectory()) return [];
    const unfinished = options.dryRun ? [] : readdirSync(work).filter((name) => UNFINISHED.test(name));
    for (const name of unfinished) await removeFolder(join(work, name));
    const all: CleanedJob[] = [];
    for (const id of ledger.startedIds) {
      keeper.checkpoint(options.signal);
      const folder = jobFolder(ledger.state, id);
      if (!existsSync(folder)) continue;
      const message = await cleanOne(new Git(work, env).at(folder), options.dryRun);
      all.push({ id, folder, ...(message === undefined ? { status: "removed" } : { status: "kept", message }) });
      options.onJob?.(all.at(-1) as CleanedJob);
    }
    return all;
  });
}
