import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { startSession } from "../../src/index.ts";
import { systemTable } from "../../src/process/process-table.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { quickToStart } from "./quick-start.ts";

export const PROBE_SERVER = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));

/** A folder that is removed after the test. */
export function scratch(files = {}, afterwards = onTestFinished) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "test-")));
  afterwards(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(folder, name);
    const text = typeof content === "string" ? content : JSON.stringify(content);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: "utf8",
    stdio: "pipe",
  });
}

/** Waits for a condition. The limit only ends a failing test: no test passes or fails by its speed. */
export function until(condition, timeout = 60_000) {
  return vi.waitUntil(condition, { timeout, interval: 25 });
}

export function isAlive(pid) {
  return systemTable.get(pid) !== undefined;
}

/** Reads a turn to its end, and checks what holds for every turn. These checks do not count as a test's own. */
export async function collect(turn, onEvent = (_event) => {}) {
  const events = [];
  let error;
  try {
    for await (const event of turn) {
      events.push(event);
      await onEvent(event);
    }
  } catch (thrown) {
    if (thrown.name !== "ReinsError") throw thrown;
    error = thrown;
  }
  const of = (type) => events.filter((event) => event.type === type);
  const { result } = events.at(-1);
  assert.deepEqual(of("result"), [events.at(-1)]);
  assert.equal(await turn.result.catch((thrown) => thrown), error ?? result);
  assert.equal(result.turnId, turn.id);
  for (const [index, { seq, at, turnId }] of events.entries())
    assert.ok(seq > (events[index - 1]?.seq ?? 0) && Date.parse(at) > 0 && turnId === turn.id, "an event's stamp");
  const ids = (type) =>
    of(type)
      .map(({ callId }) => callId)
      .sort();
  assert.deepEqual(ids("tool_result"), ids("tool_call"));
  return { events, of, result, error };
}

/** The error that a promise rejects with. */
export function failureOf(promise) {
  return promise.then(
    () => expect.unreachable("It should have failed"),
    (error) => error,
  );
}

/** A real agent CLI, a scripted model for it, and an empty git project to work in. All are removed after the test. */
export async function realAgent(agent, adjust = (options) => options, afterwards = onTestFinished, login = "api-key") {
  const outside = scratch({}, afterwards);
  const cwd = join(outside, "project");
  mkdirSync(cwd);
  git(cwd, "init", "-q");
  const model = await startScriptedModel();
  const base = quickToStart(await adjust(await model.options(agent, { login })));
  const sessions = [];
  afterwards(async () => {
    await Promise.all(sessions.map((session) => session.close()));
    await model.close();
  });

  const options = (more = {}) => ({
    ...base,
    cwd,
    permissions: { mode: "allow-all" },
    ...more,
    env: { ...base.env, ...more.env },
  });
  return {
    agent,
    model,
    cwd,
    /** A folder beside the project. */
    outside,
    home: base.env.HOME,
    options,
    afterwards,
    async start(more) {
      const session = await startSession(options(more));
      sessions.push(session);
      return session;
    },
    /** Plays the steps for one turn, whatever its ending. */
    attempt(session, steps, prompt = "Go on.", sendOptions = {}) {
      model.play(steps);
      return collect(session.send(prompt, sendOptions));
    },
    /** Plays the steps for one turn, which must complete. */
    async turn(...args) {
      const turn = await this.attempt(...args);
      if (turn.error) throw turn.error;
      assert.equal(turn.result.status, "completed");
      return turn;
    },
    write: (files) => writeFiles(cwd, files),
    has: (name) => existsSync(resolve(cwd, name)),
    read: (name) => readFileSync(resolve(cwd, name), "utf8"),
    lastRequest: () => model.requests.at(-1),
    /** Whether any request to the model held this text. */
    modelSaw: (text) => model.requests.some(({ raw }) => raw.includes(JSON.stringify(text).slice(1, -1))),
  };
}

/** The same with a made-up log-in to a plan. */
export const subscribedAgent = (agent) => realAgent(agent, undefined, undefined, "subscription");
