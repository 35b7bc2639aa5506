// The commands that show one job.

import { createReadStream } from "node:fs";
import { type Batch, type JobRecord, readBatch } from "../../batch/index.ts";
import { type AgentEvent, ReinsError } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { inFlags } from "../input/in-flags.ts";
import { report } from "../report.ts";
import { conversationView } from "../terminal/conversation.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { paintDiff } from "../terminal/wording.ts";
import { diffstatOf, indented, jobCells } from "./lines.ts";

const MOST_SUGGESTED = 8;

function findJob(batch: Batch, id: string): JobRecord {
  const ids: string[] = [];
  for (const job of batch.jobs()) {
    if (job.id === id) return job;
    ids.push(job.id);
  }
  const near = ids.filter((one) => one.includes(id));
  const some = (near.length > 0 ? near : ids).slice(0, MOST_SUGGESTED).join(", ");
  throw new ReinsError("invalid_options", `The batch has no job "${id}". Its jobs include: ${some}`);
}

const aboutJob =
  (print: (job: JobRecord, outputs: Outputs, flags: BatchFlags, batch: Batch) => Promise<void>) =>
  (id: string, flags: BatchFlags): Promise<number> =>
    report(flags, async (outputs) => {
      const batch = await readBatch(flags.state);
      await print(findJob(batch, id), outputs, flags, batch);
      return EXIT.completed;
    });

/** Why a job lacks the file of its events or its diff. */
function absence(job: JobRecord, batch: Batch): string {
  if (job.attempts.length === 0) return "The job has not run yet.";
  return batch.onTemporal
    ? "The worker that ran the job has the whole of it."
    : "The release that ran the job did not keep the whole of it.";
}

/** The lines of a file, one at a time, with their ends. Only `\n` ends one. */
async function* linesIn(path: string): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of createReadStream(path, "utf8")) {
    const lines = `${chunk}`.split(/(?<=\n)/);
    lines[0] = rest + lines[0];
    rest = lines.at(-1)?.endsWith("\n") ? "" : (lines.pop() ?? "");
    yield* lines;
  }
}

export const show = aboutJob(async (job, { out }, flags) => {
  if (flags.json) return out.json(job, 2);
  const { repo, branch, folder, diffstat, sessionId, pullRequest, prompt, result, error, warnings = [] } = job;
  out.line(jobCells(job, out).slice(0, -1).filter(Boolean).join("  "));
  const facts = {
    ...{ Repository: repo, Branch: branch, Folder: folder, Changes: diffstat && diffstatOf(diffstat) },
    ...{ "Pull request": pullRequest, Session: sessionId, Attempts: `${job.attempts.length}` },
  };
  const rows = Object.entries(facts).flatMap(([label, value]) =>
    value ? [[out.paint(label, "dim"), out.paint(value)]] : [],
  );
  for (const line of table(rows)) out.line(line);
  const parts = {
    Prompt: prompt,
    Answer: result?.text,
    [`Error (${error?.code})`]: error && inFlags(error),
    Warnings: warnings.join("\n"),
  };
  for (const [title, text] of Object.entries(parts))
    if (text) out.line(`\n${out.paint(title, "bold")}\n${indented(text, out)}`);
});

export const log = aboutJob(async (job, outputs, flags, batch) => {
  const { eventsFile, folder = "/" } = job;
  if (eventsFile === undefined)
    throw new ReinsError("invalid_file", `There is no transcript of "${job.id}" here. ${absence(job, batch)}`);
  const view = conversationView(outputs, folder);
  let seq = 0;
  for await (const line of linesIn(eventsFile)) {
    let event: AgentEvent;
    try {
      event = JSON.parse(line);
    } catch {
      outputs.err.line(`A line of ${eventsFile} is damaged, and is left out.`);
      continue;
    }
    // Each attempt has its own session, which numbers its events afresh.
    if (!flags.json && (event.seq ?? Number.NaN) <= seq)
      outputs.out.line(outputs.out.paint("\n── Next attempt ──", "dim"));
    seq = event.seq ?? seq;
    if (flags.json) outputs.out.json(event);
    else view(event);
    await outputs.out.drained();
  }
});

export const diff = aboutJob(async (job, { out, err }, flags, batch) => {
  const { diffFile, diff: beginning } = job;
  const isPainted = flags.color ?? out.isTerminal;
  const print = (text: string): void => (isPainted ? out.line(paintDiff(text, out, "").join("\n")) : out.text(text));
  if (diffFile === undefined || job.diffstat?.files === 0) {
    if (beginning) print(`${beginning}\n`);
    if (beginning?.endsWith("…"))
      throw new ReinsError("invalid_file", `This is only the diff's beginning. ${absence(job, batch)}`);
    if (!beginning)
      err.line(
        beginning === ""
          ? "The job has changed nothing."
          : "The job has no diff. Only one with --worktree or a repo has, once it has ended.",
      );
    return;
  }
  if (isPainted || out.isTerminal)
    for await (const line of linesIn(diffFile)) await out.drained().then(() => print(line));
  else
    for await (const chunk of createReadStream(diffFile)) await out.drained().then(() => process.stdout.write(chunk));
});
