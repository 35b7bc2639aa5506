// Runs a batch on the fake agent, whose answers are large, so that any that were kept would show.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runBatch } from "../../dist/batch/index.js";
import { timed } from "../method.mjs";

const count = Number(process.argv[2]);
const state = mkdtempSync(join(tmpdir(), "reins-bench-"));
const jobs = Array.from({ length: count }, (_, index) => ({ id: `job${index}` }));
const heaps = [];
function onProgress({ type }, { completed }) {
  if (type !== "job_ended" || (completed !== count / 10 && completed !== count)) return;
  globalThis.gc();
  heaps.push(process.memoryUsage().heapUsed);
}
const native = { script: [{ text: "x".repeat(2000) }] };
const ms = await timed(() =>
  runBatch(jobs, { agent: "fake", native, prompt: "Do {id}.", concurrency: 8, state, onProgress }),
);
rmSync(state, { recursive: true });
process.stdout.write(`${JSON.stringify({ ms: ms / count, megabytes: (heaps[1] - heaps[0]) / 2 ** 20 })}\n`);
