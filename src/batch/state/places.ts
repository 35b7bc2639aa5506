// Where a batch keeps what.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { invalidFile } from "../../files/read-text.ts";
import { say } from "../../support/problems.ts";
import { safeName } from "../input/fields.ts";

export const USUAL_STATES = join(".reins", "batches");

export const journalPath = (state: string): string => join(state, "journal.jsonl");
export const workFolder = (state: string): string => join(state, "work");
export const jobFolder = (state: string, id: string): string => join(workFolder(state), safeName(id));

/** `stem` is a path without an ending. */
export const filesAt = (stem: string): { eventsFile: string; diffFile: string } => ({
  eventsFile: `${stem}.events.jsonl`,
  diffFile: `${stem}.diff`,
});
export const jobFiles = (state: string, id: string): ReturnType<typeof filesAt> =>
  filesAt(join(state, "jobs", safeName(id)));

/** The batches under `.reins/batches`, from the one that was written to last. */
export function usualStates(): string[] {
  const names = existsSync(USUAL_STATES) ? readdirSync(USUAL_STATES) : [];
  const states = names.map((name) => resolve(USUAL_STATES, name)).filter((state) => existsSync(journalPath(state)));
  const writtenAt = (state: string): number => statSync(journalPath(state)).mtimeMs;
  return states.sort((a, b) => writtenAt(b) - writtenAt(a));
}

/** The absolute folder of a batch that exists. Default: the latest. */
export function existingState(given: string | undefined): string {
  const state = resolve(given ?? usualStates()[0] ?? USUAL_STATES);
  if (!existsSync(journalPath(state))) throw invalidFile(state, say` holds no batch. Check {state}.`);
  return state;
}
