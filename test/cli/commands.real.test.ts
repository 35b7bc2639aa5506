import { expect, test } from "vitest";
import { agentNames } from "../../src/index.ts";
import { realAgent } from "../support/bench.ts";
import { reins, terminal } from "../support/cli.ts";
import { onEach } from "../support/matrix.ts";

const WORK = [
  { thinking: "Hmm.", text: "Starting now.", shell: "echo oops; exit 1" },
  { write: { path: "a.txt", content: "one\n" } },
  { text: "All done." },
];

async function bench(agent) {
  const t = await realAgent(agent);
  const place = { cwd: t.cwd, env: { ...t.options().env, REINS_AGENT: agent } };
  const run = (steps, ...args) => {
    t.model.play(steps);
    return reins(args, place).done;
  };
  return { ...t, place, run };
}

test.each(onEach("claude", "codex"))(
  "the four commands show a turn on %s, with only the product on stdout",
  async (agent) => {
    const { run } = await bench(agent);
    const turn = (command, ...flags) => run(WORK, command, "--skip-permissions", ...flags, "Go on.");
    const sent = await turn("send");
    expect(sent.stdout).toMatch(
      /^∴ Hmm\.\nStarting now\.\n● bash echo oops; exit 1\n {2}✗ failed with exit code 1\n[\s\S]*created a\.txt\n.*\n {2}\+one\n\nAll done\.\n$/,
    );
    expect(await turn("ask")).toEqual({
      code: 0,
      stdout: "All done.\n",
      stderr: expect.stringMatching(/^[\d.]+ s · .* 300 in, 30 out .*session \S+\n$/),
    });
    expect(await turn("stream", "--no-footer")).toMatchObject({
      stdout: "Starting now.\nAll done.\n",
      stderr: expect.stringMatching(/^✗ bash echo oops; exit 1\n. edit a\.txt\n$/),
    });

    const parsed = async (...args) =>
      (await turn(...args)).stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    const events = await parsed("stream", "--json");
    expect(events.at(-1).result.text).toBe("All done.");
    expect(events.filter((event) => event.raw || event.type === "native")).toEqual([]);
    expect((await parsed("events")).length).toBeGreaterThan(events.length);
  },
);

test("exit codes tell an unattended call, a rate limit and a bad key apart", async () => {
  const { run, has } = await bench("codex");
  const script = [{ shell: "touch made.txt" }, { text: "Tried." }];
  expect(await run(script, "ask", "Go.")).toMatchObject({
    code: 3,
    stdout: "Tried.\n",
    stderr: expect.stringContaining("--allow 'bash(touch made.txt)'"),
  });
  expect(has("made.txt")).toBe(false);
  expect((await run(script, "ask", "--continue-session", "--allow", "bash(touch made.txt)", "Go.")).code).toBe(0);
  expect(has("made.txt")).toBe(true);
  expect(await run([{ error: { status: 429 } }], "ask", "Go.")).toMatchObject({ code: 75, stdout: "" });
  const refused = await run([{ error: { status: 401 } }], "ask", "--json", "Go.");
  expect([refused.code, JSON.parse(refused.stdout).error.code]).toEqual([1, "auth"]);
});

test("doctor, health, models and capabilities report, and only health calls a model", async () => {
  const { run, model } = await bench("claude");
  const json = async (...args) => JSON.parse((await run([{ text: "OK" }], ...args, "--json")).stdout);
  const found = await json("doctor");
  expect(found.map(({ agent, version }) => [agent, version])).toEqual(
    found.map(({ agent, testedVersion }) => [agent, testedVersion]),
  );
  expect(found.map(({ agent }) => agent)).toEqual(agentNames.slice(0, 6));
  expect(await json("models")).toContainEqual(expect.objectContaining({ id: "sonnet" }));
  expect((await json("capabilities")).codex.cost).toEqual({ supported: false, reason: expect.any(String) });
  expect(model.requests).toEqual([]);
  expect(await json("health")).toMatchObject({ healthy: true });
  expect(await run([{ error: { status: 404 } }], "health")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("model_not_found"),
  });
});

test("at a terminal the person is asked, though stdin is a pipe, and Ctrl-C interrupts", async () => {
  const t = await bench("claude");
  t.model.play([
    { write: { path: "once.txt", content: "new line\n" } },
    { shell: "git notes list" },
    { shell: "git notes" },
    { shell: "touch refused" },
    { question: { question: "Which colour?", options: ["Red", "Teal"] } },
    { shell: "touch waiting" },
  ]);
  const { shows, type, text: screen, raw } = terminal("echo Go on | reins send", t.place);
  const answer = async (question, text) => {
    await shows(question);
    type(`${text}\r`);
  };
  await answer(/Edit once\.txt[\s\S]*\+new line[\s\S]*--mode native[\s\S]*Allow\?/, "y");
  await answer(/always \(bash\(git notes \*\)\)/, "a");
  await answer(/\? Run touch refused\s+Allow\?/, "n");
  await answer(/2\. Teal\s+A number/, "2");
  await shows(/\? Run touch waiting\s+Allow\?/);
  type("\u0003");
  await shows(/exit 130/);
  expect(["once.txt", "refused", "waiting"].filter(t.has)).toEqual(["once.txt"]);
  expect(screen().match(/Allow\?|--mode native/g)).toHaveLength(5);
  expect(raw()).toContain("\u001b[32m");
  expect(t.lastRequest().toolResults[4]).toContain("Teal");
  expect(screen()).toContain("Waiting for the model");
});
