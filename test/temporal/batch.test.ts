// These run against a real server, which they start themselves.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { runWorker } from "../../dist/temporal/index.js";
import { findProgram } from "../../scripts/programs.mjs";
import { withTracing } from "../../src/otel/index.ts";
import { retryBatch, runBatch } from "../../src/temporal/index.ts";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { journalOf, jsonLines, numbered, repository } from "../support/batch.ts";
import { git, isAlive, realAgent, scratch, until } from "../support/bench.ts";
import { commandFolder, launch, reins } from "../support/cli.ts";
import { blocks } from "../support/docs.ts";
import { FAMILY_SCRIPT, familyPids } from "../support/processes.ts";
import { recorder } from "../support/spans.ts";

const DONE = { text: "Done." };
const SECRET = "worker-only-0123456789";
let address;
let client;
let stop;

beforeAll(async () => {
  const free = await listenOnLoopback(async () => {});
  await free.close();
  address = new URL(free.url).host;
  const HOME = mkdtempSync(join(tmpdir(), "temporal-"));
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", new URL(free.url).port];
  const server = spawn(findProgram("temporal"), args, { env: { HOME }, stdio: "ignore" });
  stop = async () => {
    server.kill("SIGKILL");
    await once(server, "exit");
    rmSync(HOME, { recursive: true });
  };
  client = new Client({ connection: Connection.lazy({ address }) });
  await vi.waitFor(() => client.workflowService.describeNamespace({ namespace: "default" }), {
    timeout: 100_000,
    interval: 250,
  });
});
afterAll(async () => {
  await client.connection.close();
  await stop();
});

async function startWorker(taskQueue, env) {
  const cwd = scratch();
  const worker = reins(["worker", "--temporal", address, "--task-queue", taskQueue, "-j", "2"], { cwd, env });
  await until(() => worker.seen.stderr.includes("Serving") || worker.child.exitCode !== null);
  expect(worker.seen.stderr).toContain("Serving");
  return { ...worker, cwd };
}

/** Every payload in the histories of a task queue's workflows. */
async function histories(taskQueue) {
  const texts = [];
  for await (const { workflowId } of client.workflow.list({ query: `TaskQueue = "${taskQueue}"` })) {
    const history = await client.workflow.getHandle(workflowId).fetchHistory();
    texts.push(
      JSON.stringify(history, (key, value) => (key === "data" ? Buffer.from(value, "base64").toString() : value)),
    );
  }
  return texts;
}

test("two workers run a real CLI, one is killed mid-job and so is the client, and every branch arrives", async () => {
  const agents = [await realAgent("codex"), await realAgent("codex")];
  agents[0].model.play([{ text: "Half", fault: "hang", times: "forever" }]);
  agents[1].model.play(Array.from({ length: 100 }, () => [{ shell: "echo $SOME_TOKEN >> work.txt" }, DONE]).flat());
  const workerOn = (t) => startWorker("real", { ...t.options().env, SOME_TOKEN: SECRET });
  const doomed = await workerOn(agents[0]);
  const repo = repository();
  const cwd = scratch({
    "jobs.jsonl": numbered(6, { repo: `file://${repo}` })
      .map((job) => JSON.stringify(job))
      .join("\n"),
  });
  const flags = [
    "-a",
    "codex",
    "--prompt",
    "Do {id}.",
    "--skip-permissions",
    "--verify",
    "cat work.txt",
    "--verify-retries",
    "30",
    "--json",
  ];
  const start = () =>
    reins(["batch", "jobs.jsonl", ...flags, "--temporal", address, "--task-queue", "real", "--state", "state"], {
      cwd,
      env: {},
    });
  const first = start();
  await until(() => agents[0].model.requests.length === 2);
  await workerOn(agents[1]);
  doomed.child.kill("SIGKILL");
  await until(() => first.seen.stdout.includes("\n"));
  first.child.kill("SIGKILL");
  await first.done;

  const { code, stdout, stderr } = await start().done;
  expect(code, stdout + stderr).toBe(0);
  const jobs = jsonLines(stdout);
  expect([jobs.length, journalOf(join(cwd, "state")).filter(({ type }) => type === "end").length]).toEqual([6, 6]);
  for (const { branch, diff, costUsd } of jobs)
    expect([git(repo, "show", `${branch}:work.txt`), diff, costUsd > 0]).toEqual([
      expect.any(String),
      expect.stringContaining("work.txt"),
      true,
    ]);
  const [history, ...others] = await histories("real");
  expect([history.includes("Do job5."), /worker-only|scripted-model-api-key/.test(history), others]).toEqual([
    true,
    false,
    [],
  ]);
});

test("the commands in the docs run", async () => {
  const t = await realAgent("codex");
  t.model.play([{ shell: "touch moved" }, DONE]);
  const repo = repository();
  const cwd = scratch({ "jobs.csv": `repo,package\n${repo},api\n` });
  const env = { ...t.options().env, PATH: `${commandFolder()}:${process.env.PATH}` };
  const lines = blocks("sh temporal")[0].replaceAll("localhost:7233", address).trim().split("\n");
  const [worker, batch] = lines.map((line) => launch("sh", ["-c", `exec ${line}`], { cwd, env }));
  expect(await batch.done).toMatchObject({ code: 0 });
  expect([git(repo, "branch", "--list", "reins/*"), t.modelSaw("Move api to ESM")]).toEqual([
    expect.stringContaining("reins/jobs"),
    true,
  ]);
  worker.child.kill("SIGTERM");
  await worker.done;
});

test("retries, the cap, a bad key, cancellation and a chain of pages", async () => {
  const folder = scratch({ "family.sh": FAMILY_SCRIPT });
  const script = join(folder, "script.json");
  const play = (steps) => writeFileSync(script, JSON.stringify({ formatVersion: 1, steps }));
  const worker = await startWorker("fake", {
    PATH: process.env.PATH,
    REINS_SCRIPT: script,
    TEMPORAL_NAMESPACE: "default",
  });
  const options = (more) => ({
    temporal: { address, taskQueue: "fake" },
    agent: "fake",
    prompt: "Do {id}.",
    permissions: { mode: "allow-all" },
    state: scratch(),
    ...more,
  });

  play([{ shell: "echo $TEMPORAL_NAMESPACE" }, { error: { status: 429, retryAfterMs: 6000 } }]);
  const onProgress = ({ activity }) => activity?.startsWith("waiting to retry") && play([DONE]);
  expect(await runBatch(numbered(1), options({ onProgress }))).toMatchObject({ completed: 1, costUsd: 0.0004 });

  const relieved = options({ native: { script: [{ error: { status: 429, retryAfterMs: 3_600_000 } }] } });
  const [handedOver] = (await runBatch(numbered(1), { ...relieved, model: "limited", fallback: ["fake"] })).jobs();
  expect([handedOver.result.text, handedOver.attempts.length]).toEqual(["Done.", 1]);

  const repo = repository();
  git(repo, "branch", "release");
  git(repo, "commit", "-qm", "Later", "--allow-empty");
  play([{ shell: "cp prepared work.txt; touch ../outside" }, DONE]);
  const lifeCycle = options({
    ...{ agent: undefined, agents: ["fake"], limit: 1, base: "release", commitMessage: "Move {id}" },
    ...{
      setup: "echo {id} > prepared",
      verify: "test -e second",
      verifyRetries: 0,
      sandbox: Boolean(findProgram("bwrap")),
    },
  });
  expect(await runBatch(numbered(2, { repo }), lifeCycle)).toMatchObject({ total: 2, failed: 1 });
  play([{ shell: "touch second" }, DONE]);
  const [retried] = (await retryBatch({ state: lifeCycle.state, prompt: "Again." })).jobs();
  expect(retried).toMatchObject({ id: "job0@fake", status: "completed", prompt: "Again.", diffstat: { files: 2 } });
  expect(git(repo, "log", "--format=%s", retried.branch)).toBe("Move job0\nMove job0 (unfinished)\nFirst\n");
  const kept = readdirSync(join(worker.cwd, ".reins/worker", retried.branch.split("/")[1])).map((name) =>
    extname(name),
  );
  expect([retried.eventsFile, kept.sort()]).toEqual([
    undefined,
    [...(lifeCycle.sandbox ? [] : [""]), ".diff", ".jsonl"],
  ]);
  play([DONE]);

  const capped = options({ maxCostUsd: 0.0005, concurrency: 1 });
  expect(await runBatch(numbered(5), capped)).toMatchObject({
    completed: 2,
    failed: 0,
    costUsd: 0.0006,
    stoppedBy: { code: "budget_exceeded" },
  });
  expect((await runBatch(numbered(5), { ...capped, maxCostUsd: 1 })).completed).toBe(5);

  // These fill three pages by their size.
  const large = numbered(5, { prompt: "x".repeat(150_000) });
  expect(await runBatch(large, options({ verify: 'test -z "$TEMPORAL_NAMESPACE"' }))).toMatchObject({ completed: 5 });
  play([{ error: { status: 401 } }]);
  const refused = await runBatch(large, options({ concurrency: 1 }));
  expect([refused.stoppedBy.code, ...Array.from(refused.jobs(), ({ attempts }) => attempts.length)]).toEqual([
    "auth",
    1,
    0,
    0,
    0,
    0,
  ]);

  play([{ shell: `cd '${folder}' && ./family.sh` }]);
  const abort = new AbortController();
  const cancelling = runBatch(large, options({ concurrency: 1, signal: abort.signal }));
  const pids = await familyPids(folder);
  abort.abort();
  const cancelled = await cancelling;
  expect([cancelled.stoppedBy.code, [...cancelled.jobs()][0].status, pids.filter(isAlive)]).toEqual([
    "aborted",
    "interrupted",
    [],
  ]);
  await until(async () => (await client.workflow.count('ExecutionStatus = "Running"')).count === 0);

  worker.child.kill("SIGTERM");
  expect((await worker.done).code).toBe(0);
});

test("a worker traces its jobs, and a batch refuses to carry the tracing", async () => {
  const { tracerProvider, paths } = recorder();
  const [temporal, stop] = [{ address, taskQueue: "traced" }, new AbortController()];
  const worker = runWorker(withTracing({ temporal, state: scratch(), signal: stop.signal }, { tracerProvider }));
  const options = { agent: "fake", native: { script: [DONE] }, prompt: "Go.", temporal, state: join(scratch(), "s") };
  try {
    await expect(runBatch(numbered(1), withTracing(options))).rejects.toThrow(/"onEvent". Give that to the workers/);
    expect((await runBatch(numbered(1), options)).completed).toBe(1);
  } finally {
    stop.abort();
    await worker;
  }
  expect(paths()).toEqual(["invoke_agent fake"]);
});
