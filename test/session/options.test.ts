import { existsSync, readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { ask, startSession, version } from "../../src/index.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { oddEnv, oddOptions, oddSession } from "../support/odd-agent.ts";

afterEach(() => vi.unstubAllEnvs());

const launchOf = async (session) => JSON.parse((await session.send("launch").result).text);

test("all problems are reported together, each with its cure", async () => {
  const options = {
    agent: "claude",
    modle: "x",
    cwd: "/no/such/folder",
    fork: true,
    timeouts: { idleMs: -1 },
    permissions: { mode: "readonly", deny: ["bsah"] },
    native: { maxTurn: 1 },
  };
  const { code, message } = await failureOf(ask(" ", options));
  expect(code).toBe("invalid_options");
  for (const part of [
    "prompt is empty",
    '"model"?',
    "not a directory",
    '"fork" needs',
    "idleMs",
    '"read-only"?',
    '"bash"?',
    '"maxTurns"?',
  ]) {
    expect(message).toContain(part);
  }
});

test.each([
  [undefined, "options are missing"],
  [{}, "agent: is required"],
  [{ agent: "cladue" }, 'Did you mean "claude"?'],
  [{ agent: "codex", resume: "a", continueLast: true }, "exclude each other"],
  [{ agent: "codex", model: "a\0b" }, "NUL"],
  [{ agent: "codex", permissions: { deny: "bash" } }, "expected array"],
  [{ agent: "codex", hooks: { beforeTol() {} } }, '"beforeTool"?'],
])("%j is refused", async (options, message) => {
  expect(await failureOf(startSession(options))).toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining(message),
  });
});

test("a missing agent says how to install it, and a relative PATH entry supplies none", async () => {
  const folder = scratch({ codex: "#!/bin/sh\n" });
  const error = await failureOf(
    startSession({ agent: "codex", inheritEnv: false, env: { PATH: `:.:${relative(".", folder)}` } }),
  );
  expect(error).toMatchObject({
    code: "binary_not_found",
    message: expect.stringContaining("npm install -g @openai/codex"),
  });
});

test("nesting markers are dropped, the user's settings kept, and PWD pinned", async () => {
  for (const name of ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MAX_RETRIES", "REMOVED", "PWD"])
    vi.stubEnv(name, "1");
  const kept = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_MAX_RETRIES", "PWD"];
  const others = Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (kept.includes(name) ? [] : [[name, undefined]])),
  );
  const cwd = scratch();
  const { env } = await launchOf(await oddSession({ cwd, inheritEnv: true, env: { ...others, ...oddEnv() } }));
  expect(env).toMatchObject({ CLAUDE_CODE_MAX_RETRIES: "1", PWD: cwd });
  expect(Object.keys(env).filter((name) => /^(CLAUDECODE|CLAUDE_CODE_SESSION_ID|REMOVED)$/.test(name))).toEqual([]);
});

test("Claude Code's own options become flags, each list repeating its own", async () => {
  const native = {
    ...{
      permissionMode: "plan",
      allowedTools: ["Read", "Bash(ls *)"],
      mcpConfigFiles: ["a.json", "b.json"],
      strictMcpConfig: true,
    },
    ...{
      addDirs: ["-x", "y"],
      files: ["id:f"],
      pluginDirs: ["p"],
      pluginUrls: ["u"],
      betas: [],
      settings: "s.json",
      settingSources: [],
    },
    name: "--name",
    fallbackModel: "haiku",
    maxTurns: 3,
  };
  const { args } = await launchOf(await oddSession({ native, args: ["--extra"] }));
  const expected =
    "--permission-mode=plan|--setting-sources=|--allowedTools=Read|--allowedTools=Bash(ls *)|--mcp-config=a.json|--mcp-config=b.json|--strict-mcp-config|" +
    "--add-dir=-x|--add-dir=y|--file=id:f|--plugin-dir=p|--plugin-url=u|--settings=s.json|--name=--name|--fallback-model=haiku|--max-turns=3|--extra";
  expect(args.slice(args.indexOf("--permission-mode=plan")).filter((arg) => !arg.startsWith("--session-id"))).toEqual(
    expected.split("|"),
  );
});

test("long and secret values go by private files, which end with the session", async () => {
  const session = await oddSession({ systemPrompt: "Be brief.", native: { settings: { env: { KEY: "hush" } } } });
  const { args } = await launchOf(session);
  const files = args.flatMap((arg) => /^--(?:settings|system-prompt-file)=(.*)/.exec(arg)?.[1] ?? []);
  expect(files.map((file) => [readFileSync(file, "utf8"), statSync(file).mode & 0o777])).toEqual([
    ["Be brief.", 0o600],
    ['{"env":{"KEY":"hush"}}', 0o600],
  ]);
  await session.close();
  expect(files.filter(existsSync)).toEqual([]);
});

test("the agent's own permission options are not dropped in silence", async () => {
  const native = { allowedTools: ["Bash"] };
  expect(JSON.parse((await ask("call make", oddOptions({ native }))).text).permissionDecision).toBeUndefined();
  expect((await ask("answer Hi.", oddOptions({ native, permissions: { mode: "ask" } }))).warnings).toEqual([
    expect.stringContaining("native.allowedTools"),
  ]);
});

test("the exported version is the package's", () => {
  expect(version).toBe(JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version);
});
