// Each real CLI runs dry in mid-turn, and each takes over from another. Every agent has a model and a HOME of its own.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { capabilities, readSession } from "../../src/index.ts";
import { collect, realAgent, scratch, subscribedAgent } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { FULL, onEach } from "../support/matrix.ts";
import { replaying } from "../support/replay.ts";
import { withSandbox } from "../support/sandbox.ts";

const SIX = ["claude", "codex", "opencode", "copilot", "pi", "gemini"];
const PAIRS = [
  // Outside a full run, each agent is in one pair.
  ...SIX.map((agent, at) => [agent, SIX[(at + 1) % SIX.length]]).filter((_pair, at) => FULL || at % 2 === 0),
  ...(FULL
    ? [
        ["claude-terminal", "pi"],
        ["pi", "claude-terminal"],
        ["codex", "codex"],
      ]
    : []),
];
const HOUR_MS = 3_600_000;
const usage = { inputTokens: 1000, outputTokens: 100 };

/** An agent whose account can run dry, and the step that does it. */
async function limited(agent) {
  const hasPlan = !["opencode", "pi"].includes(agent);
  const t = await (hasPlan ? subscribedAgent(agent) : realAgent(agent));
  const limit = (ms) => (hasPlan ? { limit: { resetsInMs: ms } } : { error: { status: 429, retryAfterMs: ms } });
  return { ...t, limit };
}

const accountOf = (t) => ({ env: t.options().env, inheritEnv: false });

function entryOf(t) {
  const { cwd: _cwd, permissions: _permissions, ...entry } = t.options();
  return entry;
}

const wordsOf = ({ userTexts }) => userTexts.join("\n");

describe.each(PAIRS)("from %s to %s", (from, to) => {
  test("a limit in mid-turn hands the conversation, the policy and the cap over", async () => {
    const [first, second] = [await limited(from), await realAgent(to)];
    const hasCaps = (await Promise.all([from, to].map((one) => capabilities(one)))).every(({ caps }) => caps.supported);
    first.write({ "facts.txt": "the-file-says-quince\n" });
    const session = await first.start({
      permissions: { mode: "allow-all", deny: ["bash(touch *)"] },
      fallback: [entryOf(second)],
      ...(hasCaps && { budget: { maxTotalTokens: 10_000 } }),
    });
    const firstId = session.id;
    await first.turn(
      session,
      [
        { read: "facts.txt", usage },
        { text: "Noted-alpha.", usage },
      ],
      "Read the-facts.",
    );

    const forbidden = { shell: "touch forbidden", usage };
    second.model.play([forbidden, { write: { path: "b.txt", content: "b\n" }, usage }, { text: "Finished.", usage }]);
    const begun = [
      { write: { path: "a.txt", content: "a\n" }, usage },
      { shell: "echo once >> count", usage },
      forbidden,
    ];
    const { of, result } = await first.turn(session, [...begun, first.limit(2 * HOUR_MS)], "Do the-migration.");

    expect(of("agent_switched")).toMatchObject([{ from, to, code: "rate_limited" }]);
    expect(of("user_message").map(({ text }) => text)).toEqual(["Do the-migration."]);
    const told = wordsOf(second.model.requests[0]);
    expect(told).toMatch(
      /the-facts.*the-file-says-quince.*Noted-alpha.*the-migration.*a\.txt.*echo once.*touch forbidden/s,
    );
    expect(told).toMatch(/<\/reins-history>.*do not do it again.*Do the-migration\./s);
    expect([first.read("count"), first.has("forbidden")]).toEqual(["once\n", false]);
    expect(result.denials.map(({ input }) => input.command)).toEqual(["touch forbidden", "touch forbidden"]);
    expect(result.changedFiles.map((path) => path.slice(-5))).toEqual(["a.txt", "b.txt"]);
    expect(result).toMatchObject({ agent: to, text: "Finished.", sessionId: session.id, usage: { inputTokens: 6000 } });
    expect([session.agent, session.id === firstId, session.usage.inputTokens]).toEqual([to, false, 8000]);

    // The second agent alone stays far under the cap.
    const more = [1, 2, 3].map((step) => ({ shell: `echo ${step} >> steps`, usage }));
    const { error } = await second.attempt(session, [...more, { text: "Done.", usage }], "More.");
    expect(error?.code).toBe(hasCaps ? "budget_exceeded" : undefined);
    expect(wordsOf(second.lastRequest()).match(/<reins-history>/g)).toHaveLength(1);
    await session.close();

    // Each agent's store gives a transcript, which goes on where neither store is.
    const saved = await readSession({ agent: to, id: session.id, cwd: first.cwd }, accountOf(second));
    expect(saved.turns.map(({ prompt }) => prompt)).toEqual(["Do the-migration.", "More."]);
    const elsewhere = await realAgent(from);
    const history = join(scratch({ "saved.json": saved }), "saved.json");
    await elsewhere.turn(await elsewhere.start({ history }), [{ text: "Going on." }]);
    const handed = wordsOf(elsewhere.lastRequest());
    expect(handed).toMatch(
      /the-facts.*the-file-says-quince.*Noted-alpha.*a\.txt.*b\.txt.*Finished\..*More\..*Go on\./s,
    );
    expect(handed.match(/<reins-history>/g)).toHaveLength(1);
  });
});

test("--from takes the latest session of another agent, and --history a saved one", async () => {
  const [first, second] = [await realAgent("claude"), await realAgent("pi")];
  const earlier = await first.start();
  await first.turn(earlier, [{ shell: "echo printed-$((6*7))" }, { text: "Noted-alpha." }], "Count.");
  await earlier.close();
  const { env, model } = second.options();
  const place = { cwd: first.cwd, env: { ...env, CLAUDE_CONFIG_DIR: join(first.home, ".claude") } };
  const run = (...args) => reins(["ask", "-a", "pi", "--model", model, ...args, "Go on."], place).done;
  const shown = await reins(["sessions", "show", "--json"], place).done;
  const file = join(scratch({ "saved.json": shown.stdout }), "saved.json");
  for (const flags of [
    ["--from", "claude"],
    ["--from", `claude:${earlier.id}`],
    ["--history", file],
  ]) {
    second.model.play([{ text: "Going on." }]);
    const { stdout, stderr } = await run(...flags);
    expect(stdout, stderr).toBe("Going on.\n");
    expect(wordsOf(second.lastRequest())).toMatch(/Count\..*printed-42.*Noted-alpha.*Go on\./s);
  }
  expect((await run("--from", "gemini")).stderr).toContain("gemini has no session in this directory");
});

test.each(onEach([{ fork: false }, 2], [{ fork: true }, 2], [{ forkAt: 1 }, 1]))(
  "a fallback knows the turns of a session that was taken up with %j",
  async (how, kept) => {
    const [first, second] = [await limited("claude"), await realAgent("pi")];
    const earlier = await first.start();
    for (const text of ["answer-1", "answer-2"]) await first.turn(earlier, [{ text }]);
    await earlier.close();
    const session = await first.start({ continueLast: true, ...how, fallback: [entryOf(second)] });
    second.model.play([{ text: "Finished." }]);
    await first.turn(session, [first.limit(HOUR_MS)]);
    expect(wordsOf(second.lastRequest()).match(/answer-\d/g)).toEqual(["answer-1", "answer-2"].slice(0, kept));
  },
);

withSandbox("the successor has the same sandbox, and cannot read the first agent's settings", async () => {
  const [first, second] = [await limited("claude"), await realAgent("pi")];
  const session = await first.start({ sandbox: true, fallback: [entryOf(second)] });
  const settings = join(first.home, ".claude");
  second.model.play([{ shell: `touch inside ../outside; ls -A '${settings}' > seen` }, { text: "Done." }]);
  await first.turn(session, [first.limit(HOUR_MS)]);
  expect([first.has("inside"), first.has("../outside"), first.read("seen")]).toEqual([true, false, ""]);
  expect(readdirSync(settings)).toContain("projects");
});

test("a wait and a hand-over are recorded, one cassette for each agent, and replay without waiting", async () => {
  const [first, second] = [await limited("claude"), await limited("codex")];
  const [a, b] = ["a.jsonl", "b.jsonl"].map((name) => join(first.outside, name));
  const shared = { waitForLimitMs: 60_000, permissions: { mode: "allow-all" } };
  const session = await first.start({ ...shared, record: a, fallback: [{ ...entryOf(second), record: b }] });
  second.model.play([{ ...second.limit(1000), times: 1 }, { text: "Finished." }]);
  const live = await first.turn(session, [{ shell: "true" }, first.limit(HOUR_MS)]);
  await session.close();
  const replay = await replaying("claude", a, { ...shared, fallback: [{ agent: "codex", replay: b }] });
  const again = await collect(replay.session.send("Go on."));
  await replay.session.close();
  const outline = ({ events }) =>
    events.map(({ type }) => type).filter((type) => /^(tool_call|agent_|retry|text$)/.test(type));
  expect([outline(live), outline(again)]).toEqual(Array(2).fill(["tool_call", "agent_switched", "retry", "text"]));
  expect([again.result.text, again.of("retry")[0].delayMs]).toEqual(["Finished.", 0]);
});

// An agent waits out a few seconds by itself where it can. Claude Code and Codex do not, on a plan.
describe.each(onEach(...SIX))("%s with no fallback", (agent) => {
  test("waits for a limit that resets soon, and fails at once on one that resets too late", async () => {
    const t = await limited(agent);
    const session = await t.start({ waitForLimitMs: 10 * 60_000 });
    const resetsAt = Date.now() + 4000;
    const reply = () => (Date.now() < resetsAt ? t.limit(resetsAt - Date.now()) : { text: "Finished." });
    const steps = [{ shell: "echo once >> count; echo printed-$((6*7))" }, { reply, times: "forever" }];
    const { of, result } = await t.turn(session, steps, "Do the-migration.");
    expect(of("retry")).toContainEqual(expect.objectContaining({ code: "rate_limited" }));
    expect([result.text, t.read("count")]).toEqual(["Finished.", "once\n"]);
    expect(t.lastRequest().raw).toMatch(/the-migration.*printed-42/s);

    const { error } = await t.attempt(session, [t.limit(2 * HOUR_MS)]);
    expect([error.code, Math.round((error.retryAt - Date.now()) / HOUR_MS)]).toEqual(["rate_limited", 2]);
    expect(error.result.warnings).toContainEqual(expect.stringMatching(/did not wait.*later than "?waitForLimitMs/));
  });
});
