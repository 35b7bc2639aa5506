import { expect, onTestFinished, test, vi } from "vitest";
import { keepBeating, shrink } from "../../src/temporal/activity.ts";
import { planBatch } from "../../src/temporal/index.ts";
import { inPages } from "../../src/temporal/pages.ts";
import { numbered } from "../support/batch.ts";
import { failureOf } from "../support/bench.ts";

const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));

test("10,000 jobs with huge answers stay inside the limits on a payload and a history", () => {
  const long = "世界\n".repeat(500_000);
  const result = {
    text: long,
    messages: [long, long],
    warnings: Array(5000).fill("x".repeat(99)),
    denials: [{ input: { long } }],
    output: [1],
  };
  const outcome = shrink({ status: "completed", result, diff: long });
  expect(outcome).toMatchObject({ status: "completed", result: { output: [1] } });
  const pages = [
    ...inPages(
      numbered(10_000).map((job, index) => ({ ...job, prompt: "x".repeat(index % 1000 === 0 ? 300_000 : 1000) })),
    ),
  ];
  expect(pages.flat()).toHaveLength(10_000);
  for (const page of pages) {
    expect(bytesOf(page)).toBeLessThan(512 * 1024);
    expect(2 * bytesOf(page) + page.length * bytesOf(outcome)).toBeLessThan(11e6);
  }
  expect(shrink({ status: "completed", result: { ...result, output: long } }).error.code).toBe("invalid_output");
});

test.each([
  [{}, { env: { A: "b" } }, 'cannot carry "env"'],
  [{}, { mcpServers: { a: { command: "x" } } }, 'cannot carry "mcpServers"'],
  [{}, { permissions: { deny: ["bsah"] } }, '"bash"?'],
  [{ cwd: "." }, {}, "has no repo"],
  [{ prompt: `Use ghp_${"a1".repeat(18)}` }, {}, "holds a credential"],
])("the job %j with %j does not go to Temporal", async (job, more, cause) => {
  const options = { temporal: { address: "127.0.0.1:1" }, agent: "codex", prompt: "Go.", ...more };
  expect((await failureOf(planBatch([job], options))).message).toContain(cause);
});

test("a job sends 361 timed heartbeats in an hour, and none after its end", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const beat = vi.fn();
  const stop = keepBeating(beat);
  vi.advanceTimersByTime(3_600_000);
  stop();
  vi.advanceTimersByTime(3_600_000);
  expect(beat).toHaveBeenCalledTimes(361);
});
