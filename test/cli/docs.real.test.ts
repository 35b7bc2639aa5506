import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { agentsFolder, root } from "../../scripts/commands.mjs";
import { generatedDocs } from "../../scripts/generate-docs.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { agentNames } from "../../src/index.ts";
import { GIT_READERS } from "../../src/policy/git/commands.ts";
import { READERS } from "../../src/policy/reading/commands.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { repository } from "../support/batch.ts";
import { scratch } from "../support/bench.ts";
import { commandFolder, launch } from "../support/cli.ts";
import { blocks, PAGES, page } from "../support/docs.ts";
import { png } from "../support/images.ts";
import { quickToStart } from "../support/quick-start.ts";

const ANSWER = [{ text: '{"verdict":"pass","findings":[]}', times: "forever" }];

/** A folder with the files that the examples name. */
function exampleFolder(files) {
  const folder = scratch({
    ...files,
    ".claude/settings.local.json": { disabledMcpjsonServers: ["docs"] },
    "hooks.json": { hooks: { Stop: [] } },
    "review.json": page("examples/review/review.json"),
    ".reins/agents/review.json": page("examples/review/review.json"),
    ".reins/agents/review.agent.toml": blocks("toml")[0],
    "script.json": blocks("json").find((text) => text.includes("steps")),
    "README.md": "",
    "repos.csv": blocks("csv")[0],
    "docs-server.mjs": page("test/fixtures/probe-server.mjs"),
    ".mcp.json": { mcpServers: { docs: { command: "node", args: ["docs-server.mjs"] } } },
  });
  writeFileSync(join(folder, "page.png"), png(1));
  const repo = repository({ "package.json": { scripts: { test: "true" } } });
  for (const name of ["api", "web", "cli"]) cpSync(repo, join(folder, "repos", name), { recursive: true });
  return folder;
}

/** One environment in which Claude Code and Codex both reach a model that always answers. */
async function everyAgent(model) {
  const [claude, codex] = [await model.options("claude-terminal"), await model.options("codex")];
  return { ...quickToStart(claude).env, ...codex.env, CLAUDE_CONFIG_DIR: claude.env.HOME, REINS_AGENT: "claude" };
}

test("the generated tables are current", async () => {
  for (const [path, text] of await generatedDocs()) {
    expect(text).toMatch(/\| `codex` \||--max-cost <usd>|\| Name \| Type \||```typescript|\| Import from \|/);
    expect(readFileSync(path, "utf8"), "run: node scripts/generate-docs.mjs").toBe(text);
  }
});

test("every link in the docs leads to a file of the package, and to a heading in it", () => {
  const anchorsIn = (name) =>
    page(name)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const links = PAGES.flatMap((name) =>
    [...page(name).matchAll(/\]\((?!http)([^#)]*)#?([^)]*)\)/g)].map(([, path, anchor]) => {
      return { name, target: path ? join(dirname(name), path) : name, anchor };
    }),
  );
  const shipped = ["README.md", ...JSON.parse(page("package.json")).files];
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(root, target)) ||
    !shipped.includes(target.split("/")[0]) ||
    (anchor && !anchorsIn(target).includes(anchor));
  expect([links.length > 50, links.filter(isBroken)]).toEqual([true, []]);
});

test("every agent has its capabilities shown by a suite, and every reading command is documented", () => {
  const suites = ["conformance", "agents-specific"].flatMap((folder) =>
    readdirSync(join(root, "test", folder)).map((name) => `${folder}/${name}`),
  );
  expect(agentNames.filter((agent) => !suites.includes(`conformance/${agent}.test.ts`))).toEqual(["acp", "fake"]);
  expect(suites).toContain("agents-specific/acp.real.test.ts");
  for (const name of [...Object.keys(READERS), ...Object.keys(GIT_READERS)])
    expect(page("docs/permissions.md")).toContain(`\`${name}\``);
});

test("every TypeScript example compiles and runs", { timeout: 600_000 }, async () => {
  const examples = Object.fromEntries(blocks("ts").map((code, index) => [`example-${index}.ts`, code]));
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    types: ["node"],
    skipLibCheck: true,
  };
  const cwd = exampleFolder({
    ...examples,
    "types.ts": page("test/fixtures/types.ts"),
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions },
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules", "reins"));
  for (const name of ["@types", "zod", "arktype", "@opentelemetry"])
    symlinkSync(join(root, "node_modules", name), join(cwd, "node_modules", name));
  symlinkSync(join(agentsFolder, "node_modules", "ai"), join(cwd, "node_modules", "ai"));
  const compiled = await launch(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd, env: {} })
    .done;
  expect(compiled).toMatchObject({ code: 0, stdout: "" });

  const model = await startScriptedModel(ANSWER);
  const env = await everyAgent(model);
  const runnable = Object.entries(examples).filter(([, code]) => findProgram("bwrap") || !/\bsandbox: /.test(code));
  for (const [name, code] of runnable) {
    expect(await launch(process.execPath, [name.replace(/ts$/, "js")], { cwd, env }).done, code).toMatchObject({
      code: 0,
      stderr: "",
    });
  }
  expect(model.requests.length).toBeGreaterThan(3);
  await model.close();
});

test("every example of the command line runs", { timeout: 600_000 }, async () => {
  const cwd = exampleFolder({
    "bin/git": `#!/bin/sh\n[ "$1" = diff ] && exec echo +x\nPATH='${process.env.PATH}' exec git "$@"\n`,
  });
  const commands = `${commandFolder()}:${cwd}/bin`;
  const model = await startScriptedModel(ANSWER);
  const env = await everyAgent(model);
  const lines = blocks("sh")
    .flatMap((code) => code.split("\n"))
    .filter((line) => /(^|\| )reins /.test(line) && (findProgram("bwrap") || !line.includes("--sandbox")));
  for (const line of new Set(lines)) {
    const { code, stderr } = await launch("sh", ["-c", line], { cwd, env: { ...env, PATH: `${commands}:${env.PATH}` } })
      .done;
    expect(code, `${line}\n${stderr}`).toBe(0);
  }
  expect(lines.length).toBeGreaterThan(5);
  await model.close();
});
