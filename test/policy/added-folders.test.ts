import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BatchPlan } from "../../src/batch/input/plan.ts";
import { ask, loadAgent } from "../../src/index.ts";
import { checkForTemporal } from "../../src/temporal/pages.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { exceptions, judge } from "./policy-bench.ts";

const files = { "app/a": "", "vendor/.claude/lib/a": "", "vendor/.claude/lib/.env": "", "vendor/b": "" };

test("an added folder is read, edited and protected as cwd is, whatever lies above it", async () => {
  const root = scratch(files);
  const [cwd, lib] = [join(root, "app"), join(root, "vendor/.claude/lib")];
  const { policy, read, write, shell } = judge(
    { mode: "edit", deny: ["read(.env)", "edit(vendor)"] },
    { cwd, home: root, addDirs: [lib] },
  );
  expect(policy.roots).toEqual([cwd, lib]);
  expect([await read(`${lib}/a`), await write(`${lib}/new`), await shell(`cd ${lib}; ls`)]).toEqual(
    Array(3).fill("allow"),
  );
  expect(await exceptions(write, "ask", [`${lib}/.git/config`, `${lib}/.mcp.json`, `${cwd}-old/a`])).toEqual([]);
  expect([await read(`${lib}/.env`), await write(`${lib}/vendor/a`)]).toEqual(["deny", "deny"]);
});

test("a session takes a folder by its real path, from a definition too, and refuses what is no folder", async () => {
  const definition = 'format_version = 3\nname = "a"\nagent = "fake"\nadd_dirs = ["../link"]';
  const root = scratch({ ...files, "app/.reins/agents/a.agent.toml": definition });
  const cwd = join(root, "app");
  symlinkSync("vendor", join(root, "link"));
  const native = { script: [{ read: join(root, "vendor/b") }, { text: "Done." }] };
  expect((await ask("Go.", (await loadAgent("a", { cwd })).options({ native }))).denials).toEqual([]);
  expect((await ask("Go.", { agent: "fake", cwd, native })).denials).toHaveLength(1);

  const { code, message } = await failureOf(ask("Go.", { agent: "fake", cwd, native, addDirs: ["a", "/no/such"] }));
  expect(code).toBe("invalid_options");
  expect(message).toContain(`"addDirs": "a" is not a directory. A relative path starts at ${cwd}.`);
  expect(message).toContain('"/no/such" is not a directory.');
});

test("a batch hands its folders to each job, and may send them to Temporal's workers", async () => {
  const plan = new BatchPlan([{ prompt: "Go." }], { agent: "fake", addDirs: ["/only/on/the/worker"] });
  expect(plan.taskOf(plan.jobs[0]).options.addDirs).toEqual(["/only/on/the/worker"]);
  await expect(checkForTemporal(plan)).resolves.toBeUndefined();
});
