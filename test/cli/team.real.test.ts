import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { realAgent, scratch, writeFiles } from "../support/bench.ts";
import { commandFolder, reins } from "../support/cli.ts";
import { trust } from "../support/gemini.ts";
import { onEach } from "../support/matrix.ts";

const PROBE = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));
const AGENTS = onEach("codex", "claude", "opencode", "copilot", "pi", "gemini");
const DEFINITION = `format_version = 2
name = "notes"
version = "1"
prompt_template = "You keep the notes of {project}."
[sandbox]
tools = ["Read", "Write", "mcp__probe__echo"]
write_paths = ["notes"]
skip_permissions = false
`;

async function commandLine(agent) {
  const t = await realAgent(agent);
  const { env, model } = t.options();
  const run = (args, more) => reins(args, { cwd: t.cwd, env: { ...env, ...more } }).done;
  return { t, run, model, env };
}

test.each(AGENTS)("%s runs the one definition, and calls a server from `mcp add --all`", async (agent) => {
  const { t, run, model } = await commandLine(agent);
  t.write({ ".claudestream/agents/notes.agent.toml": DEFINITION, "notes/.keep": "" });
  trust(t);
  expect(await run(["mcp", "add", "probe", "--all", "--", process.execPath, PROBE])).toMatchObject({
    code: 0,
    stderr: "",
  });
  t.model.play([
    { tool: { name: "mcp__probe__echo", input: { text: "stored" } } },
    { write: { path: "notes/a.txt", content: "a\n" } },
    { write: { path: "b.txt", content: "b\n" } },
    { text: "Noted." },
  ]);
  const ran = await run(["agent", "run", "notes", "-a", agent, "-m", model, "--var", "project=Atlas", "Go on."]);
  expect(ran, ran.stderr).toMatchObject({ code: 0, stdout: "Noted.\n" });
  expect([t.modelSaw("You keep the notes of Atlas."), t.modelSaw("echo: stored")]).toEqual([true, true]);
  expect([t.has("notes/a.txt"), t.has("b.txt")]).toEqual([true, false]);
});

test.each(AGENTS)(
  "%s is shown the installed skill, and gets an answer from `reins ask` in its shell",
  async (agent) => {
    const { t, run, model, env } = await commandLine(agent);
    const inner = await realAgent("codex");
    expect((await run(["skill", "install"])).stdout.trim().split("\n")).toHaveLength(6);
    const skill = readFileSync(new URL("../../skills/reins/SKILL.md", import.meta.url), "utf8");
    // Each agent has a scratch HOME of its own here, and some put a PATH of their own in their shell.
    const variables = Object.entries({ ...inner.options().env, PATH: `${commandFolder()}:${env.PATH}` });
    const line = `env -i ${variables.map(([name, value]) => `${name}='${value}'`).join(" ")} ${/^reins ask .*/m.exec(skill)[0]}`;
    t.model.play([{ shell: line }, { text: "Asked." }]);
    inner.model.play([{ text: "The second opinion." }]);
    expect(await run(["ask", "-a", agent, "-m", model, "--skip-permissions", "Go on."])).toMatchObject({ code: 0 });
    // Codex lists a skill without its description.
    expect(t.model.requests[0].raw).toMatch(/Hand a task to another coding agent|reins\/SKILL\.md/);
    expect(t.modelSaw("The second opinion.")).toBe(true);
  },
);

test("a profile starts Claude Code through claudewheel, and doctor tries that", async () => {
  const { t, run } = await commandLine("claude");
  const wheel = scratch({
    wheel:
      '#!/bin/sh\necho "$1 $2 $3 $4 $5" >> "$0.log"\n[ "$4" = work ] || { echo "no such profile" >&2; exit 1; }\nshift 5\nexec "$@"\n',
  });
  const flags = (profile) => ["--profile", profile, "--claudewheel-binary", join(wheel, "wheel")];
  t.model.play([{ text: "Hello." }]);
  expect(await run(["ask", ...flags("work"), "Hi."])).toMatchObject({ code: 0, stdout: "Hello.\n" });
  expect((await run(["doctor", ...flags("work")])).stdout).toContain("started through the profile work");
  expect(readFileSync(join(wheel, "wheel.log"), "utf8")).toBe("profile exec --name work --\n".repeat(2));
  expect(await run(["ask", ...flags("home"), "Hi."])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no such profile"),
  });
  expect((await run(["ask", "-a", "codex", ...flags("work"), "Hi."])).code).toBe(2);
});

test("--config-dir selects another account's directory", async () => {
  const { t, run } = await commandLine("claude");
  const folder = join(t.home, "other");
  writeFiles(folder, { "CLAUDE.md": "The other account's memory." });
  t.model.play([{ text: "Hello." }]);
  expect((await run(["ask", "-a", "claude", "--config-dir", folder, "Hi."])).code).toBe(0);
  expect([t.modelSaw("The other account's memory."), readdirSync(folder).includes("projects")]).toEqual([true, true]);
});

test("--compat claudestream takes that tool's line, and prints and exits as it does", async () => {
  const { t, run, model } = await commandLine("claude");
  const line = [
    "--compat",
    "claudestream",
    "ask",
    "-m",
    model,
    "--prompt",
    "Hi.",
    "--new-session",
    "--no-skip-permissions",
    "--json",
  ];
  t.model.play([{ text: "One.", shell: "touch x" }, { text: "Two." }]);
  const done = await run(line);
  expect([done.code, JSON.parse(done.stdout)]).toMatchObject([
    0,
    {
      exit_code: 0,
      payload: { text: "One.Two.", result: "Two.", is_error: false, num_turns: 2, usage: { output_tokens: 20 } },
    },
  ]);
  t.model.play([{ error: { status: 429 } }]);
  const failed = await run(line);
  expect([failed.code, JSON.parse(failed.stdout)]).toMatchObject([
    1,
    { exit_code: 1, payload: { is_error: true, api_error_status: 429 } },
  ]);
  expect(Object.keys(JSON.parse(failed.stdout).payload)).toEqual(Object.keys(JSON.parse(done.stdout).payload));
  expect((await run(["--compat", "claudestream", "ask", "--nonsense"])).code).toBe(1);
});

test("a definition's stream switches reach Claude Code, and the replayed prompt is not taken for the answer", async () => {
  const { t, run } = await commandLine("claude");
  const switches =
    "verbose include_partial_messages include_hook_events replay_user_messages exclude_dynamic_prompt_sections";
  t.write({
    "notes.agent.toml": `${DEFINITION}[stream]\n${switches
      .split(" ")
      .map((key) => `${key} = true\n`)
      .join("")}`,
  });
  t.model.play([{ text: "Hello." }]);
  const { stdout } = await run([
    "agent",
    "run",
    "--agent-file",
    "notes.agent.toml",
    "--var",
    "project=x",
    "--json",
    "--raw",
    "Hi.",
  ]);
  expect(stdout).toContain('"isReplay":true');
  expect(JSON.parse(stdout.trim().split("\n").at(-1)).result.messages).toEqual(["Hello."]);
});
