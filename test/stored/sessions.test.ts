import { execFileSync } from "node:child_process";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runBatch } from "../../src/batch/index.ts";
import { around, fenced } from "../../src/history/fence.ts";
import { ask, listSessions, readSession } from "../../src/index.ts";
import { failureOf, writeFiles } from "../support/bench.ts";
import { reins, terminal } from "../support/cli.ts";
import { account, FORMATS, idOf, turnOf } from "../support/stores.ts";

const AGENTS = Object.keys(FORMATS);

/** One session of each agent, each a day newer than the one before. */
function everyAgent() {
  const store = account();
  for (const [at, agent] of AGENTS.entries()) {
    const time = new Date(Date.UTC(2026, 0, at + 1));
    utimesSync(store.put(agent, idOf(at), [turnOf(agent)]), time, time);
  }
  return store;
}

test("lists every agent's sessions once, the newest first, and reads an entry from the account that listed it", async () => {
  const { options, cwd } = everyAgent();
  const entries = await listSessions(options);
  expect(entries.map(({ agent }) => agent)).toEqual(AGENTS.toReversed());
  expect(entries.at(-1)).toEqual({
    agent: "claude",
    id: idOf(0),
    cwd,
    title: "Ask-claude.",
    updatedAt: "2026-01-01T00:00:00.000Z",
  });
  expect(await listSessions({ ...options, limit: 2 })).toEqual(entries.slice(0, 2));
  for (const entry of entries) expect((await readSession(entry)).turns[0].prompt).toBe(entry.title);
});

test("a store that cannot be read is a warning, unless its agent was named", async () => {
  const { options, home, put } = account();
  const path = put("claude", idOf(1), [turnOf("one")]);
  execFileSync("mkfifo", [path.replace(idOf(1), idOf(2))]);
  writeFiles(home, {
    ".codex/sessions": "a file",
    ".local/share/opencode/opencode.db": "",
    "bin/opencode": "#!/bin/sh\necho broken >&2\nexit 1\n",
  });
  const warnings = [];
  const env = { ...options.env, PATH: `${join(home, "bin")}:/usr/bin:/bin` };
  const entries = await listSessions({ ...options, env, onWarning: (message) => warnings.push(message) });
  expect(entries.map(({ id }) => id)).toEqual([idOf(1)]);
  expect(warnings).toEqual([
    expect.stringMatching(/Codex.*ENOTDIR/),
    expect.stringMatching(/OpenCode.*code 1.*broken/),
  ]);
  expect((await failureOf(listSessions({ ...options, agent: "codex" }))).code).toBe("invalid_file");
});

test("a listing that OpenCode cuts short is an error, and no shorter list", async () => {
  const { options, home } = account();
  writeFiles(home, { ".local/share/opencode/opencode.db": "", opencode: `#!/bin/sh\necho '{"id":"a"}'\n` });
  const error = await failureOf(listSessions({ ...options, agent: "opencode", binary: join(home, "opencode") }));
  expect(error).toMatchObject({ code: "invalid_file", message: expect.stringContaining("only a part") });
});

test("a title is one short line, and is cut only after its secrets are masked", async () => {
  const { options, put } = account();
  const secret = "made-up-0123456789abcde";
  put("pi", idOf(1), [{ ...turnOf("one"), prompt: `${"a".repeat(85)}\n\t${secret} and a long tail` }]);
  const [{ title }] = await listSessions({ ...options, env: { ...options.env, MY_API_KEY: secret } });
  expect(title).toBe(`${"a".repeat(85)} [secret] and …`);
});

test("a handed-over block becomes `earlier`, and a notice alone goes on with the turn before it", async () => {
  const { options, put } = account();
  const block = around("history", [fenced("user", "Old request."), fenced("agent", "Old answer.")].join("\n"));
  const prompts = [`${block}\n\nGo on.`, fenced("notice", "The limit has reset."), "Next."];
  put(
    "codex",
    idOf(1),
    prompts.map((prompt, at) => ({ ...turnOf(at), prompt })),
  );
  const [entry] = await listSessions(options);
  const { turns, earlier } = await readSession(entry);
  const texts = ({ events }) => events.flatMap(({ text }) => text ?? []);
  expect([entry.title, turns.map(texts)]).toEqual([
    "Go on.",
    [
      ["Go on.", "Answer-0.", "Answer-1."],
      ["Next.", "Answer-2."],
    ],
  ]);
  expect(earlier).toMatchObject([{ prompt: "Old request.", events: [{ text: "Old answer." }] }]);
});

test.each([
  [() => listSessions("."), "object of options"],
  [() => listSessions({ limit: 0 }), "whole number above 0"],
  [() => listSessions({ limt: 3 }), "limt"],
  [() => listSessions({ agent: "codx" }), "codex"],
  [() => listSessions({ configDir: "." }), "belongs to one agent"],
  [() => listSessions({ agent: "acp" }), "binary"],
  [() => listSessions({ agent: "pi", cwd: "/no/such/folder" }), "is not a directory"],
  [() => readSession(undefined), "needs a session"],
  [() => ask("Go.", { agent: "codex", forkAt: 1 }), "needs a session to copy"],
  [() => ask("Go.", { agent: "codex", forkAt: 0, continueLast: true }), "1 or more"],
  [() => ask("Go.", { agent: "codex", forkAt: 1, continueLast: true, fork: false }), "always makes a copy"],
  [async () => runBatch([{ id: "a", prompt: "Go." }], { agent: "pi", state: account().home, forkAt: 1 }), "forkAt"],
])("refuses bad options: $1", async (call, words) => {
  expect(await failureOf(call())).toMatchObject({ code: "invalid_options", message: expect.stringContaining(words) });
});

test("an aborted signal ends a listing, and the fake agent has no store", async () => {
  const { options } = everyAgent();
  expect((await failureOf(listSessions({ ...options, signal: AbortSignal.abort() }))).code).toBe("aborted");
  expect((await failureOf(listSessions({ agent: "fake" }))).code).toBe("unsupported");
});

test("the commands list and show sessions, as text and as JSON", async () => {
  const { options, cwd } = everyAgent();
  const run = (...args) => reins(["sessions", ...args], { cwd, env: { ...options.env, TZ: "UTC" } }).done;
  const [list, entries, latest, byId, unknown] = await Promise.all([
    run("list", "--limit=1"),
    run("list", "--json"),
    run("show"),
    run("show", idOf(1), "--json"),
    run("show", "none"),
  ]);
  expect(list).toMatchObject({
    stdout: `2026-01-05 00:00  gemini  ${idOf(4)}  Ask-gemini.\n`,
    stderr: expect.stringContaining("--limit"),
  });
  expect(JSON.parse(entries.stdout)).toEqual(await listSessions(options));
  expect(latest.stdout).toMatch(/Turn 1.*\n> Ask-gemini\.\n● bash ls\n {2}out-gemini\n\s*Answer-gemini\./);
  expect(JSON.parse(byId.stdout)).toEqual(await readSession({ agent: "codex", id: idOf(1) }, options));
  expect([unknown.code > 0, unknown.stderr]).toEqual([true, expect.stringContaining('No agent has a session "none"')]);
});

test("no escape in a stored session reaches the terminal", async () => {
  const { options, cwd, put } = account();
  const nasty = "a\u001b]52;c;eA==\u0007\u001b[2J\u009b2Jz";
  put("pi", idOf(1), [{ prompt: nasty, output: nasty, answer: nasty }], (records) => [
    { ...records[0], id: nasty },
    ...records.slice(1),
    {
      type: "message",
      message: {
        role: "assistant",
        content: [
          { type: "toolCall", id: "d", name: nasty, arguments: { [nasty]: nasty } },
          { type: "thinking", thinking: nasty },
        ],
      },
    },
    { type: "message", message: { role: "assistant", stopReason: "error", errorMessage: nasty } },
  ]);
  const line = ["list", "list --json", "show", "show --json"].map((words) => `reins sessions ${words}`).join(" && ");
  const shell = terminal(line, { cwd, env: { ...options.env, PATH: "/usr/bin:/bin", TERM: "xterm" } });
  await shell.shows(/exit \d/);
  expect(shell.text()).toMatch(/Turn 1[\s\S]*"formatVersion"[\s\S]*exit 0/);
  expect(["\u001b]", "\u001b[2J", "\u009b", "\u0007"].filter((bytes) => shell.raw().includes(bytes))).toEqual([]);
});
