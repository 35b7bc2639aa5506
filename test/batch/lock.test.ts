import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { runBatch } from "../../src/batch/index.ts";
import { hasRunner, lockState } from "../../src/batch/state/lock.ts";
import { systemTable } from "../../src/process/process-table.ts";
import { journalOf, numbered, onFake } from "../support/batch.ts";
import { scratch, until } from "../support/bench.ts";
import { BIN, launch } from "../support/cli.ts";
import { bystander } from "../support/processes.ts";

const CONTAINER = ["--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"];
const hasContainers = spawnSync("unshare", [...CONTAINER, "true"]).status === 0;
const ELSEWHERE = { formatVersion: 2, pid: 1, startedAt: 1, host: "far", boot: "b", mark: "REINS_AGENT_BATCH_0" };

const claimed = (claim) => scratch({ "runner-1.json": JSON.stringify(claim) });
function touch(state, agoMs) {
  const time = new Date(Date.now() - agoMs);
  utimesSync(join(state, "runner-1.json"), time, time);
}

test.runIf(hasContainers)(
  "a runner in another PID namespace is seen and refuses others, until it is killed",
  async () => {
    const steps = [{ shell: "touch began; sleep 600" }];
    const cwd = scratch({ "jobs.csv": "id\na\n", "script.json": JSON.stringify({ formatVersion: 1, steps }) });
    const state = join(cwd, "state");
    const line = "batch jobs.csv --script script.json --prompt Go --skip-permissions --state state".split(" ");
    const env = { PATH: process.env.PATH, HOME: scratch() };
    const start = () => launch("unshare", [...CONTAINER, process.execPath, BIN, ...line], { cwd, env });
    const first = start();
    await until(() => existsSync(join(cwd, "began")));
    expect(hasRunner(state)).toBe(true);
    expect(await start().done).toMatchObject({ code: 2, stderr: expect.stringContaining("in another container") });

    first.child.kill("SIGKILL");
    await first.done;
    touch(state, 14_000);
    writeFileSync(join(cwd, "script.json"), JSON.stringify({ formatVersion: 1, steps: [{ text: "Done." }] }));
    expect((await start().done).code).toBe(0);
    expect([hasRunner(state), journalOf(state).filter(({ type }) => type === "start").length]).toEqual([false, 2]);
  },
);

test("a runner on a machine whose clock is an hour behind is refused while it touches its claim", async () => {
  const state = claimed(ELSEWHERE);
  touch(state, 3_600_000);
  const refused = expect(lockState(state, undefined)).rejects.toThrow("Another runner (process 1 on far");
  touch(state, 3_599_000);
  await refused;
});

test("the wait for a runner elsewhere ends with its silence, its release, or an abort", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => vi.useRealTimers());
  const [silent, released] = [claimed(ELSEWHERE), claimed(ELSEWHERE)];
  await expect(lockState(silent, AbortSignal.abort())).rejects.toMatchObject({ code: "aborted" });

  const afterRelease = lockState(released, undefined);
  writeFileSync(join(released, "runner-1.json"), JSON.stringify({ mark: ELSEWHERE.mark }));
  (await afterRelease).release();

  expect(hasRunner(silent)).toBe(true);
  touch(silent, 16_000);
  expect(hasRunner(silent)).toBe(false);
  const afterSilence = lockState(silent, undefined);
  vi.advanceTimersByTime(15_000);
  const lock = await afterSilence;
  expect([lock.mark, hasRunner(silent)]).toEqual([ELSEWHERE.mark, true]);
  lock.release();
});

test("of two that find the same dead runner, one takes over", async () => {
  const state = claimed({ mark: ELSEWHERE.mark });
  const [first, second] = await Promise.allSettled([lockState(state, undefined), lockState(state, undefined)]);
  first.value.release();
  expect(second.reason.message).toContain("Another runner");
});

test("a claim of release 0.1.0 holds while its process lives", async () => {
  const pid = bystander();
  const claim = { pid, startedAt: systemTable.get(pid).startedAt, host: hostname(), mark: ELSEWHERE.mark };
  await expect(lockState(claimed(claim), undefined)).rejects.toThrow(`Another runner (process ${pid})`);
  const others = [{ startedAt: 1 }, { host: "far" }].map((change) => claimed({ ...claim, ...change }));
  expect(others.map(hasRunner)).toEqual([false, false]);
});

test("a runner that was taken over stops, and adds nothing to the journal", async () => {
  const options = onFake([{ shell: "touch began; sleep 600" }], { permissions: { mode: "allow-all" }, concurrency: 1 });
  const running = runBatch(numbered(2), options);
  await until(() => existsSync(join(options.cwd, "began")));
  writeFileSync(join(options.state, "runner-2.json"), JSON.stringify(ELSEWHERE));
  await expect(running).rejects.toThrow("Another runner has taken over");
  expect(journalOf(options.state).filter(({ type }) => type === "start" || type === "end")).toMatchObject([
    { type: "start" },
  ]);
  expect(JSON.parse(readFileSync(join(options.state, "runner-2.json"), "utf8"))).toEqual(ELSEWHERE);
});

test.runIf(findProgram("ps"))("as on macOS, a second run looks for leftovers with one ps", async () => {
  const program = `
    import children from "node:child_process";
    import { syncBuiltinESMExports } from "node:module";
    const [{ execFileSync }, isLinux] = [children, process.platform === "linux"];
    let calls = 0;
    children.execFileSync = (file, args, options) => {
      calls += file === "/bin/ps";
      return execFileSync(file, args.map((word) => (word === "-wwE" && isLinux ? "eww" : word)), options);
    };
    syncBuiltinESMExports();
    Object.defineProperty(process, "platform", { value: "darwin" });
    const { runBatch } = await import(${JSON.stringify(new URL("../../dist/batch/index.js", import.meta.url))});
    await runBatch([{ id: "a" }], { agent: "fake", native: { script: [{ text: "Done." }] }, prompt: "Go.", state: "state" });
    console.log(calls);`;
  const place = { cwd: scratch(), env: { PATH: process.env.PATH, HOME: scratch() } };
  const run = async () => (await launch(process.execPath, ["--input-type=module", "-e", program], place).done).stdout;
  // Each run also asks for its own start time.
  expect([await run(), await run()]).toEqual(["1\n", "2\n"]);
});
