import { existsSync } from "node:fs";
import type { Batch, JobRecord } from "../../core/entries/batch.ts";
import { compact } from "../../support/json.ts";
import type { Outcome } from "../job/task.ts";
import { type Brief, readJournal } from "./journal.ts";
import type { Ledger } from "./ledger.ts";
import { jobFiles } from "./places.ts";

/** A job's last attempt, as far as it has come. */
export interface LastAttempt {
  id: string;
  brief?: Brief | undefined;
  outcome?: Outcome | undefined;
}

/** The jobs that have ended, in that order, and then the others. They are read from the journal one at a time. */
export function* lastAttempts(ledger: Ledger): Generator<LastAttempt> {
  const left = new Set(ledger.ids);
  const [starts, briefs] = [new Map<string, number>(), new Map<string, Brief>()];
  for (const entry of readJournal(ledger.state)) {
    if (entry.type !== "start" && entry.type !== "end") continue;
    const id = entry.job;
    if (entry.type === "start") starts.set(id, (starts.get(id) ?? 0) + 1);
    if (starts.get(id) !== ledger.job(id).attempts.length || !left.has(id)) continue;
    if (entry.type === "start") briefs.set(id, entry);
    else {
      left.delete(id);
      yield { id, brief: briefs.get(id), outcome: entry };
      briefs.delete(id);
    }
  }
  for (const id of left) yield { id, brief: briefs.get(id) };
}

export function recordOf(ledger: Ledger, { id, brief, outcome }: LastAttempt): JobRecord {
  const { status, agent, sessionId, attempts, costUsd, pullRequest } = ledger.job(id);
  const { result = null, error, branch, diff, diffstat, warnings } = outcome ?? {};
  const { prompt, folder, repo } = brief ?? {};
  const comparison = ledger.comparisonOf(id);
  const durationMs = attempts.reduce((sum, one) => sum + Date.parse(one.endedAt) - Date.parse(one.startedAt), 0);
  const files = Object.entries(brief ? jobFiles(ledger.state, id) : {}).filter(([, path]) =>
    existsSync(path as string),
  );
  return compact({
    ...{ id, status, result, error, agent, sessionId, attempts: structuredClone(attempts), costUsd, durationMs },
    ...{ branch, diff, diffstat, prompt, folder, repo, comparison, warnings, pullRequest },
    ...Object.fromEntries(files),
  });
}

export function batchOf(ledger: Ledger): Batch {
  const { state, totals, stoppedBy, updatedAt, onTemporal } = ledger;
  function* jobs(): Generator<JobRecord> {
    for (const attempt of lastAttempts(ledger)) yield recordOf(ledger, attempt);
  }
  return compact({ state, ...totals, stoppedBy, updatedAt, onTemporal: onTemporal || undefined, jobs });
}
