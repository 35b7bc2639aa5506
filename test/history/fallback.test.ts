import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runBatch } from "../../src/batch/index.ts";
import { ask, startSession } from "../../src/index.ts";
import { Patience } from "../../src/session/continuity/patience.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { journalOf, numbered, onFake } from "../support/batch.ts";
import { collect, failureOf, git, scratch, until } from "../support/bench.ts";

const HOUR_MS = 3_600_000;
const limit = (retryAfterMs = HOUR_MS, times = undefined) => ({ error: { status: 429, retryAfterMs }, times });
const DONE = { text: "Done." };
const write = (path) => ({ write: { path, content: "x\n" } });

/** A session whose agents play these scripts, the first as `agent` and the others as `fallback`. */
async function relay(scripts, more = {}) {
  const [first, ...rest] = scripts.map((script) => fakeAgent(script));
  const cwd = more.cwd ?? scratch();
  const fallback = rest.map(({ options }) => options);
  const session = await startSession({ ...first.options, cwd, permissions: { mode: "allow-all" }, fallback, ...more });
  onTestFinished(() => session.close());
  const prompts = [first, ...rest].map((one) => one.prompts);
  return { session, cwd, prompts, send: (text = "Do it.", options = {}) => collect(session.send(text, options)) };
}

describe("fallback", () => {
  test.each([
    ["rate_limited", { status: 429 }],
    ["billing", { status: 402 }],
    ["provider_error", { status: 503 }],
  ])("takes over after %s, for the rest of the session", async (code, error) => {
    const { send, prompts } = await relay([[{ error }], [DONE, { text: "Again." }]]);
    const { of, result } = await send();
    expect([of("agent_switched"), result.text]).toMatchObject([[{ from: "fake", to: "fake", code }], "Done."]);
    expect((await send("Next.")).result.text).toBe("Again.");
    expect([prompts[0], prompts[1][1]]).toEqual([["Do it."], "Next."]);
  });

  test.each([
    [{ error: { status: 401 } }],
    [{ error: { status: 400 } }],
    [{ contextFull: true }],
    [{ fault: "crash" }],
  ])("does not take over after %j", async (step) => {
    const { send, prompts } = await relay([[step], [DONE]]);
    expect([(await send()).result.status, prompts[1]]).toEqual(["failed", []]);
  });

  test("goes down the list, never nests a history, and fails with the last agent's limit", async () => {
    const { send, prompts } = await relay([
      [{ text: "First-remark.", ...write("a") }, limit()],
      [{ text: "Second-remark.", ...write("b") }, limit()],
      [limit(2 * HOUR_MS)],
    ]);
    const { of, error, result } = await send();
    expect([of("agent_switched").length, error.code, result.changedFiles.length]).toEqual([2, "rate_limited", 2]);
    expect(Math.round((error.retryAt - Date.now()) / HOUR_MS)).toBe(2);
    expect(prompts[2][0].match(/<reins-history>|\w+-remark/g)).toEqual([
      "<reins-history>",
      "First-remark",
      "Second-remark",
    ]);
  });

  test("passes over an agent that cannot start, and says so", async () => {
    const last = fakeAgent([DONE]);
    const lost = { ...fakeAgent([]).options, resume: "no-such-session" };
    const { send } = await relay([[limit()]], { fallback: [lost, last.options] });
    const { result } = await send();
    expect([result.text, result.warnings]).toEqual(["Done.", [expect.stringContaining("could not take over")]]);
  });

  test("keeps the mode that was set since the start, and the rules that were remembered", async () => {
    const asked = [];
    const onPermission = ({ input, suggestions }) => {
      asked.push(input.command);
      return input.command === "touch a" ? { decision: "allow", remember: suggestions } : { decision: "deny" };
    };
    const scripts = [
      [{ shell: "touch a" }, limit()],
      [{ shell: "touch a" }, { shell: "mkdir b" }, DONE],
    ];
    const { session, send, cwd } = await relay(scripts, { onPermission });
    await session.setMode("ask");
    await send();
    expect([asked, existsSync(join(cwd, "b"))]).toEqual([["touch a", "mkdir b"], false]);
  });

  test("keeps the tools, the hooks and the schema, and screens the prompt once", async () => {
    const seen = [];
    const note = (name) => () => void seen.push(name);
    const hooks = {
      sessionStart: note("start"),
      prompt: note("prompt"),
      beforeTool: note("tool"),
      sessionEnd: note("end"),
    };
    const tools = [{ name: "ticket", description: "Reads it", input: { type: "object" }, run: () => "A title" }];
    const scripts = [[limit()], [{ tool: { name: "ticket", input: {} } }, { text: '{"ok":true}' }]];
    const { session, send } = await relay(scripts, { hooks, tools });
    const { of, result } = await send("Do it.", { output: { type: "object", required: ["ok"] } });
    await session.close();
    expect([result.output, of("tool_result")[0].output]).toEqual([{ ok: true }, "A title"]);
    expect(seen).toEqual(["start", "prompt", "end", "start", "tool", "end"]);
  });

  test("does not start another agent once the cap is used up", async () => {
    const spent = { shell: "true", usage: { inputTokens: 5000, outputTokens: 0 } };
    const { send, prompts } = await relay([[spent, limit()], [DONE]], { budget: { maxTotalTokens: 5000 } });
    expect([(await send()).error.code, prompts[1]]).toEqual(["budget_exceeded", []]);
  });

  test("hands over earlier turns and steering, and masks secrets", async () => {
    const secret = "made-up-secret-0123456789";
    const slow = { shell: "echo $A_TOKEN; sleep 0.3" };
    const { session, send, prompts } = await relay([[{ text: "Noted." }, slow, limit()], [DONE]], {
      env: { A_TOKEN: secret },
    });
    await send("The word is quince.");
    const turn = session.send("Do it.");
    await collect(turn, ({ type }) => type === "tool_call" && turn.steer("Use tabs."));
    expect(prompts[1][0]).toMatch(/quince.*Noted.*\[secret\].*<\/reins-history>.*Do it\..*Use tabs\./s);
    expect(prompts[1][0]).not.toContain(secret);
  });

  test("one undo takes back what both agents did", async () => {
    const cwd = scratch();
    git(cwd, "init", "-q");
    const env = { XDG_STATE_HOME: scratch() };
    const { session } = await relay(
      [
        [write("a"), limit()],
        [{ shell: "touch b" }, DONE],
      ],
      { cwd, env, snapshots: true },
    );
    const turn = session.send("Do it.");
    await collect(turn);
    expect(await turn.undo()).toEqual([join(cwd, "a"), join(cwd, "b")]);
  });

  test.each([
    [{ fallback: "codex" }, "invalid_options", /must be a list/],
    [{ fallback: ["codx"] }, "invalid_options", /fallback codx.*codex/s],
    [{ fallback: [{ agent: "fake", permissions: {} }] }, "invalid_options", /permissions/],
    [{ fallback: [{ agent: "codex", binary: "/nowhere/codex" }] }, "binary_not_found", /fallback codex/],
    [{ fallback: ["fake"], permissions: { mode: "native" } }, "unsupported", /mode native/],
    [{ fallback: ["fake"], permissions: { deny: ["TodoWrite"] } }, "unsupported", /TodoWrite.*common name/],
    [{ waitForLimitMs: -1 }, "invalid_options", /waitForLimitMs/],
  ])("refuses %j before the first agent starts", async (options, code, message) => {
    const fake = fakeAgent([DONE]);
    const error = await failureOf(ask("Do it.", { ...fake.options, cwd: scratch(), ...options }));
    expect([error.code, error.message, fake.prompts]).toEqual([code, expect.stringMatching(message), []]);
  });

  test("refuses a later change to the mode native", async () => {
    const { session } = await relay([[], []]);
    expect((await failureOf(session.setMode("native"))).code).toBe("unsupported");
  });
});

describe("waiting for a limit", () => {
  test("has the agent continue, and quotes the request", async () => {
    const { send, prompts, cwd } = await relay([[{ shell: "echo once >> count" }, limit(50, 1), DONE]], {
      waitForLimitMs: 60_000,
    });
    const { of, result } = await send();
    expect([of("retry"), result.text]).toMatchObject([[{ code: "rate_limited", attempt: 1 }], "Done."]);
    expect(prompts[0]).toEqual(["Do it.", expect.stringMatching(/has now been lifted.*Do it\.$/s)]);
    expect(readFileSync(join(cwd, "count"), "utf8")).toBe("once\n");
  });

  test("comes after the fallbacks", async () => {
    const { send } = await relay([[limit(50)], [limit(50, 1), DONE]], { waitForLimitMs: 60_000 });
    const { events } = await send();
    expect(events.map(({ type }) => type).filter((type) => /switched|retry/.test(type))).toEqual([
      "agent_switched",
      "retry",
    ]);
  });

  test.each([[limit(2 * HOUR_MS)], [{ error: { status: 429 } }], [{ error: { status: 503 } }]])(
    "does not wait for %j",
    async (step) => {
      const { of, result } = await (await relay([[step]], { waitForLimitMs: HOUR_MS })).send();
      expect([of("retry"), result.status]).toEqual([[], "failed"]);
    },
  );

  test.each([
    ["interrupted", ({ turn }) => turn.interrupt()],
    ["aborted", ({ abort }) => abort.abort()],
    ["interrupted", ({ session }) => session.close()],
    ["timeout", () => {}, 300],
  ])("ends at once as %s", async (ending, stop, timeoutMs = undefined) => {
    const { session } = await relay([[limit()]], { waitForLimitMs: 2 * HOUR_MS });
    const abort = new AbortController();
    const turn = session.send("Do it.", { signal: abort.signal, timeoutMs });
    const { of, result } = await collect(turn, ({ type }) => type === "retry" && void stop({ turn, abort, session }));
    expect([of("retry").length, result.error?.code ?? result.status]).toEqual([1, ending]);
  });

  test("is not silence to the idle limit", async () => {
    const { send } = await relay([[limit(600, 1), DONE]], { waitForLimitMs: 60_000, timeouts: { idleMs: 400 } });
    expect((await send()).result.text).toBe("Done.");
  });

  test("keeps steering for the continuation", async () => {
    const { session, prompts } = await relay([[limit(50, 1), DONE]], { waitForLimitMs: 60_000 });
    const turn = session.send("Do it.");
    await collect(turn, ({ type }) => type === "retry" && turn.steer("Use tabs."));
    await until(() => prompts[0].length === 2);
    expect(prompts[0][1]).toMatch(/Do it\.\s+Use tabs\.$/);
  });

  test("a provider that goes on naming a past time is asked less and less often, and not for ever", () => {
    const patience = new Patience(60_000);
    const times = [];
    for (let now = patience.until(new Date(0), 0); now !== undefined; now = patience.until(new Date(0), now)) {
      times.push(now);
      patience.waits++;
    }
    expect(times).toEqual([1000, 4000, 9000, 18_000, 35_000]);
  });
});

describe("in a batch", () => {
  test("the jobs move on from a limited agent, and only the first meets the limit", async () => {
    const [first, second] = [fakeAgent([limit()]), fakeAgent([{ ...DONE, times: "forever" }])];
    const options = onFake([], { ...first.options, fallback: [second.options], concurrency: 1 });
    expect(await runBatch(numbered(3), options)).toMatchObject({ completed: 3 });
    expect([first.prompts, second.prompts.slice(1)]).toEqual([["Do job0."], ["Do job1.", "Do job2."]]);
    expect(journalOf(options.state).filter(({ type }) => type === "pause")).toEqual([]);
  });

  test("an interrupted job resumes the session of the agent that had taken it over", async () => {
    const [first, second] = [fakeAgent([limit()]), fakeAgent([{ text: "Half", fault: "hang" }])];
    const options = onFake([], { ...first.options, fallback: [second.options] });
    const abort = new AbortController();
    const running = runBatch(numbered(1), { ...options, signal: abort.signal });
    await until(() => second.prompts.length === 1);
    abort.abort();
    await running;
    second.play([DONE]);
    expect(await runBatch(numbered(1), options)).toMatchObject({ completed: 1 });
    expect([first.prompts.length, second.prompts[1]]).toEqual([1, expect.stringContaining("was interrupted")]);
  });
});
