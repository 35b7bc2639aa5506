import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { git, realAgent, scratch } from "../support/bench.ts";
import { commandFolder, launch } from "../support/cli.ts";
import { onEach } from "../support/matrix.ts";

const example = (name) => join(root, "examples", name);
const REVIEW = { verdict: "pass", findings: [{ file: "a.txt", problem: "A word is missing." }] };

/** Runs the workflow's last step as GitHub does, in a repository with one change. */
async function review(agent, steps) {
  const t = await realAgent(agent);
  for (const text of ["before\n", "the-changed-line\n"]) {
    if (t.has("a.txt")) git(t.cwd, "update-ref", "refs/remotes/origin/main", "HEAD");
    t.write({ "a.txt": text });
    git(t.cwd, "add", ".");
    git(t.cwd, "commit", "-qm", "A change");
  }
  const workflow = readFileSync(example("review/review.yml"), "utf8");
  const script = workflow
    .split("run: |\n")
    .at(-1)
    .replace("-a claude", `-a ${agent}`)
    .replace(" --sandbox", findProgram("bwrap") ? "$&" : "");
  const temporary = scratch({ "review.json": readFileSync(example("review/review.json"), "utf8") });
  const { env } = t.options();
  Object.assign(env, { PATH: `${commandFolder()}:${env.PATH}`, GITHUB_BASE_REF: "main", RUNNER_TEMP: temporary });
  t.model.play(steps);
  const outcome = await launch("bash", ["-eo", "pipefail", "-c", script], { cwd: t.cwd, env }).done;
  return { ...t, ...outcome, verdict: readFileSync(join(temporary, "verdict.json"), "utf8") };
}

test.each(onEach("claude", "codex", "opencode", "copilot", "pi"))("the review step works on %s", async (agent) => {
  const run = await review(agent, [{ shell: "touch made" }, { text: JSON.stringify(REVIEW) }]);
  expect(run, run.stderr).toMatchObject({ code: 0, verdict: `${JSON.stringify(REVIEW)}\n` });
  expect([run.modelSaw("+the-changed-line"), run.has("made")]).toEqual([true, false]);
  expect(run.stderr).toMatch(/\$0\.\d{4}/);
});

test.each([
  ["invalid_output", [{ text: "Looks fine to me.", times: "forever" }]],
  ["budget_exceeded", [{ read: "a.txt", usage: { inputTokens: 1000, outputTokens: 30_000 }, times: "forever" }]],
])("the review step fails with %s, and prints no value", async (code, steps) => {
  const run = await review("claude", steps);
  expect(run).toMatchObject({ code: 1, verdict: "", stderr: expect.stringContaining(`error (${code})`) });
  expect(run.model.requests).toHaveLength(3);
});
