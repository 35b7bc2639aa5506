import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { realAgent, scratch, until, writeFiles } from "../support/bench.ts";
import { reins, terminal } from "../support/cli.ts";

const DONE = { text: "Done." };
const UP = "\u001b[A";

/** A chat in a pseudo-terminal. `enter` types a line at the prompt, and waits for output that came after it. */
function chatting(line, place) {
  const screen = terminal(line, place);
  let seen = 0;
  async function sees(pattern) {
    await until(() => pattern.test(screen.text().slice(seen)), 20_000).catch(() =>
      expect(screen.text().slice(seen)).toMatch(pattern),
    );
  }
  async function press(keys, pattern) {
    seen = screen.text().length;
    screen.type(keys);
    await sees(pattern);
  }
  const enter = (text, pattern) => press(`${text}\r`, new RegExp(`${pattern.source}[\\s\\S]*\\n\\w+> $`));
  return { ...screen, sees, press, enter };
}

function onFake(steps, more = {}) {
  const HOME = scratch({ "script.json": { formatVersion: 1, steps } });
  return {
    cwd: scratch(more),
    env: { PATH: process.env.PATH, HOME, REINS_AGENT: "fake", REINS_SCRIPT: join(HOME, "script.json") },
  };
}

/** Adds a hook that keeps each prompt. */
function withPromptLog(place) {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "(cat; echo) >> $HOME/prompts" }] }] };
  writeFiles(place.env.HOME, { "hooks.json": { hooks } });
  return place;
}

const promptsIn = ({ env }) =>
  readFileSync(join(env.HOME, "prompts"), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line).prompt);

test("a chat goes through an approval, /diff, /undo and /agent, on two real CLIs", async () => {
  const t = await realAgent("claude");
  const codex = await t.model.options("codex");
  cpSync(codex.env.HOME, t.home, { recursive: true });
  t.write({ "a.txt": "old\n" });
  const place = { cwd: t.cwd, env: { ...codex.env, ...t.options().env } };
  const chat = chatting("reins chat -a claude --deny 'bash(mkdir *)'", place);
  await chat.sees(/claude> $/);

  t.model.play([{ shell: "echo new > a.txt" }, { text: "Noted-alpha." }]);
  await chat.press("The word is quince.\r", /Allow\?.*no: $/);
  await chat.enter("y", /Noted-alpha/);
  await chat.enter("/diff", /a\.txt[\s\S]*-old\s+\+new/);
  await chat.enter("/undo", /Put back a\.txt/);
  expect(t.read("a.txt")).toBe("old\n");
  await chat.enter("/mode allow-all", /The mode is allow-all/);
  await chat.enter("/agent codx", /Did you mean "codex"/);

  await chat.enter("/agent codex", /The agent is codex/);
  t.model.play([{ shell: "mkdir denied" }, { shell: "touch b.txt" }, { text: "Still quince." }]);
  await chat.enter("Which word?", /Still quince/);
  expect(t.lastRequest().userTexts.join()).toMatch(/quince.*echo new.*Noted-alpha.*undone.*a\.txt.*Which word\?/s);
  expect([t.has("b.txt"), t.has("denied")]).toEqual([true, false]);
  await chat.enter("/cost", /\$[\d.]+ at list prices, for 500 tokens in, 50 out/);
  await chat.press("\u0004", /To go on: reins chat -a codex --resume \S+[\s\S]*exit 0/);

  // The next chat learns the earlier turns from the agent's store.
  t.model.play([DONE]);
  const again = await reins(["chat", "-a", "codex", "-c"], { ...place, input: "/agent claude\nAnd now?\n" }).done;
  expect([again.code, t.lastRequest().userTexts.join()]).toEqual([
    0,
    expect.stringMatching(/Noted-alpha.*Still quince.*And now\?/s),
  ]);
});

test("/model and /mode work on an agent that cannot change them while it runs", async () => {
  const t = await realAgent("claude-terminal");
  t.model.play([{ text: "Noted-alpha." }, { shell: "touch a" }, DONE]);
  const input = "One.\n/model haiku\n/mode read-only\nTwo.\n";
  const { stdout } = await reins(["chat", "-a", "claude-terminal", "--skip-permissions"], {
    cwd: t.cwd,
    env: t.options().env,
    input,
  }).done;
  expect([t.lastRequest().model, t.lastRequest().raw.includes("Noted-alpha"), t.has("a")], stdout).toEqual([
    expect.stringContaining("haiku"),
    true,
    false,
  ]);
});

test("Ctrl-C interrupts a turn or clears the line; the arrow keys recall; a paste or a backslash makes one message", async () => {
  const place = onFake([
    { text: "Half", fault: "hang" },
    { ...DONE, times: "forever" },
  ]);
  const chat = chatting("reins chat --hooks $HOME/hooks.json", withPromptLog(place));
  await chat.sees(/fake> $/);
  await chat.press("First.\r", /Half/);
  await chat.press("\u0003", /Interrupted[\s\S]*fake> $/);
  await chat.press("never sent\u0003", /fake> $/);
  await chat.enter(UP, /Done/);
  await chat.enter("one\rtwo", /Done/);
  await chat.press("three\\\r", /… $/);
  await chat.enter("four", /Done/);
  await chat.enter("/mode e\t", /The mode is edit/);
  await chat.press("\u0003", /Ctrl-C again/);
  await chat.press("\u0003", /exit 0/);
  expect(promptsIn(place)).toEqual(["First.", "First.", "one\ntwo", "three\nfour"]);
});

test("from a pipe each line is a message; a cap holds across agents", async () => {
  const capped = await reins(["chat", "--max-total-tokens", "150"], {
    ...onFake([DONE]),
    input: "One.\n/agent fake\nTwo.\nThree.\n/cost\n",
  }).done;
  expect([capped.code, capped.stderr.match(/budget_exceeded/g).length]).toEqual([1, 2]);
  expect(capped.stdout).toContain("200 tokens in");

  const place = withPromptLog(onFake([{ ...DONE, times: "forever" }]));
  const input = "/nonsense\n//nonsense\n/usr/bin is big\n/undo\n/help\n/exit\nNever.\n";
  const { code, stdout, stderr } = await reins(["chat", "--hooks", join(place.env.HOME, "hooks.json"), "Hello."], {
    ...place,
    input,
  }).done;
  expect([code, promptsIn(place)]).toEqual([2, ["Hello.", "/nonsense", "/usr/bin is big"]]);
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/\/agent.*\/cost/s),
    expect.stringMatching(/no command \/nonsense.*No turn is left/s),
  ]);
});

test("an agent that has died is resumed with the next message", async () => {
  const t = await realAgent("pi");
  t.model.play([{ text: "Noted-alpha." }, { error: { status: 401 }, times: 1 }, DONE]);
  const { env, model } = t.options();
  const { stdout, stderr } = await reins(["chat", "-a", "pi", "-m", model], {
    cwd: t.cwd,
    env,
    input: "One.\nTwo.\nThree.\n",
  }).done;
  expect([stdout, stderr, t.lastRequest().raw]).toEqual([
    "Noted-alpha.\nDone.\n",
    expect.stringContaining("(auth)"),
    expect.stringContaining("Noted-alpha"),
  ]);
});

test("where the folder cannot be recorded, a chat says so and goes on, unless snapshots were asked for", async () => {
  const place = onFake([DONE]);
  const run = (...flags) =>
    reins(["chat", ...flags], { ...place, env: { ...place.env, PATH: "" }, input: "One.\n" }).done;
  expect(await run()).toMatchObject({
    code: 0,
    stdout: "Done.\n",
    stderr: expect.stringContaining("/diff and /undo are off"),
  });
  expect(await run("--snapshots")).toMatchObject({ stdout: "", stderr: expect.stringContaining("git") });
});
