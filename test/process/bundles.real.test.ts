// An application is bundled with esbuild's usual settings for Node, and run where there is no node_modules.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { capabilities } from "../../src/index.ts";
import { isAlive, realAgent, scratch, until } from "../support/bench.ts";
import { launch } from "../support/cli.ts";
import { FULL } from "../support/matrix.ts";
import { FAMILY_SCRIPT, familyPids } from "../support/processes.ts";

const FORMATS = { esm: "app.mjs", cjs: "app.cjs" };
/** The first four each have a program or a price list that the bundle must carry. */
const AGENTS = ["codex", "opencode", "pi", "gemini", ...(FULL ? ["claude", "copilot"] : [])];
const usage = { inputTokens: 1000, outputTokens: 100 };
const cleanUps = [];
let folder;

beforeAll(async () => {
  const project = scratch({}, (cleanUp) => cleanUps.push(cleanUp));
  folder = scratch({}, (cleanUp) => cleanUps.push(cleanUp));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules", "reins"));
  cpSync(join(root, "test/fixtures/bundled-app.mjs"), join(project, "app.mjs"));
  for (const [format, name] of Object.entries(FORMATS)) {
    const entry = { entryPoints: [join(project, "app.mjs")], outfile: join(folder, name) };
    await build({ ...entry, bundle: true, platform: "node", format, minify: format === "cjs", logLevel: "error" });
  }
});
afterAll(() => cleanUps.map((cleanUp) => cleanUp()));

function start(format, given, { cwd = scratch(), env = { PATH: process.env.PATH } } = {}) {
  const app = launch(process.execPath, [join(folder, FORMATS[format]), JSON.stringify(given)], { cwd, env });
  return {
    ...app,
    said: () => app.done.then(({ stdout, stderr }) => JSON.parse(stdout || JSON.stringify({ stderr }))),
  };
}

/** The options without the environment, which goes to the application. */
function placed(t, more, TMPDIR = scratch()) {
  const { env, inheritEnv: _, ...options } = t.options(more);
  return [options, { cwd: t.cwd, env: { ...env, TMPDIR } }];
}

const pairs = AGENTS.flatMap((agent, at) =>
  Object.keys(FORMATS).flatMap((format, side) => (FULL || at % 2 === side ? [[agent, format]] : [])),
);

describe.each(pairs)("%s from a bundle in %s", (agent, format) => {
  test("keeps a cap and a denial, and leaves no process or file after SIGKILL", async () => {
    const t = await realAgent(agent);
    t.write({ "family.sh": FAMILY_SCRIPT });
    const permissions = { mode: "allow-all", deny: ["bash(touch *)"] };
    const budget = (await capabilities(agent)).caps.supported ? { maxTotalTokens: 2500, maxCostUsd: 100 } : undefined;
    const steps = [1, 2, 3].map((step) => ({ shell: `echo ${step}`, usage }));
    t.model.play([{ shell: "touch forbidden", usage }, ...steps, { text: "Done.", usage }]);
    const [options, place] = placed(t, { permissions, budget });
    const said = await start(format, { options }, place).said();
    const { usage: spent, denials } = said.result ?? said;
    expect([said.code, spent?.inputTokens], said.message ?? said.stderr).toEqual(
      budget ? ["budget_exceeded", 3000] : [undefined, 5000],
    );
    expect([denials[0].input.command, t.has("forbidden"), spent.costUsd > 0]).toEqual(["touch forbidden", false, true]);

    t.model.play([{ shell: "./family.sh" }]);
    const app = start(format, { options }, place);
    const pids = await familyPids(t.cwd);
    const ours = () => readdirSync(place.env.TMPDIR).filter((name) => /^reins-[\da-f]{24}$/.test(name));
    app.child.kill("SIGKILL");
    await until(() => !pids.some(isAlive) && ours().length === 0);
  });
});

describe.each(Object.keys(FORMATS))("a bundle in %s", (format) => {
  test("checks output, takes snapshots, runs a batch, writes the skill and has the sandbox", async () => {
    const [cwd, HOME] = [scratch({ "jobs.csv": "prompt\nGo.\n", "hooks.json": "{} // none" }), scratch()];
    const options = {
      permissions: { mode: "allow-all" },
      hookSettings: "hooks.json",
      sandbox: Boolean(findProgram("bwrap")),
    };
    const said = await start(
      format,
      { action: "everything", options },
      { cwd, env: { PATH: process.env.PATH, HOME } },
    ).said();
    expect(said).toMatchObject({ output: { day: "2027-01-01" }, changedFiles: [join(cwd, "made")], completed: 1 });
    expect(readFileSync(said.skill, "utf8")).toBe(readFileSync(join(root, "skills/reins/SKILL.md"), "utf8"));
  });

  test("refuses terminal mode, and a runtime that is not Node with no Node on PATH, before anything is launched", async () => {
    const marker = join(scratch(), "launched");
    const binary = join(scratch({ agent: `#!/bin/sh\n: > ${marker}\n` }), "agent");
    const [options, place] = placed(await realAgent("claude-terminal"), { binary });
    expect(await start(format, { options }, place).said()).toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("external"),
    });
    const foreign = start(
      format,
      { options: { ...options, agent: "claude" }, asBun: true },
      { env: { ...place.env, PATH: "" } },
    );
    expect(await foreign.said()).toMatchObject({ code: "unsupported", message: expect.stringContaining("Put Node") });
    expect(existsSync(marker)).toBe(false);
  });
});

test("one module alone asks where it is, and none makes a require of its own", () => {
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const asking = sources.filter((path) =>
    /import\.meta|createRequire/.test(readFileSync(join(root, "src", path), "utf8")),
  );
  // The first runs inside Gemini CLI.
  expect(asking.sort()).toEqual(["agents/gemini/preload/main.ts", "process/own-runtime.ts"]);
});
