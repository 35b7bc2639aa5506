import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { runBatch } from "../../src/batch/index.ts";
import { checkSandbox, loadAgent, startSession } from "../../src/index.ts";
import { systemTable } from "../../src/process/process-table.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { failureOf, git, PROBE_SERVER, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { sandboxed, withSandbox } from "../support/sandbox.ts";

const before = (programs) => `${scratch(programs)}:${process.env.PATH}`;
const marking = (path) => `#!/bin/sh\n: > ${path}\n`;
const DROP_OPTIONS = 'while [ "$1" != -- ]; do shift; done; shift';
const UNCONFINED = `${DROP_OPTIONS}; exec "$@"`;
const soundFor = (pattern, otherwise) =>
  before({ bwrap: `#!/bin/sh\ncase "$*" in ${pattern}) exec ${findProgram("bwrap")} "$@";; esac\n${otherwise}` });

withSandbox.each([
  ["missing", () => scratch({ node: "#!/bin/sh\n" }), /bwrap is not on PATH.*apt-get install bubblewrap/],
  [
    "refused",
    () => before({ bwrap: "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1" }),
    /No permissions.*AppArmor/s,
  ],
  [
    "a stand-in that confines nothing",
    () => before({ bwrap: `#!/bin/sh\n${UNCONFINED}` }),
    /did not act as bubblewrap/,
  ],
  ["sound only for the holder", () => soundFor("*--as-pid-1*", UNCONFINED), /kept no mounts.*Install it again/],
  ["unsound only for commands", () => soundFor("*--as-pid-1*|*--args*", UNCONFINED), /did not confine a trial/],
  [
    "killed while it builds a view",
    () => soundFor("*--as-pid-1*|*--seccomp*", `${findProgram("bwrap")} "$@"; exit 137`),
    /cannot make its mounts/,
  ],
  [
    "leaving a mount out",
    () =>
      soundFor(
        "*--as-pid-1*|*--seccomp*",
        `${DROP_OPTIONS}; exec ${findProgram("bwrap")} --unshare-user --dev-bind / / "$@"`,
      ),
    /cannot be mounted/,
  ],
])("with bubblewrap %s, no agent starts, with --best-effort too, and doctor says why", async (_, path, cause) => {
  const cwd = scratch();
  const binary = `${scratch({ agent: marking(`${cwd}/started`) })}/agent`;
  const env = { PATH: path(), HOME: scratch(), REINS_OFFLINE: "0" };
  const args = ["ask", "-a", "codex", "--binary", binary, "--sandbox", "--best-effort", "Go."];
  expect(await reins(args, { cwd, env }).done).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  expect(existsSync(`${cwd}/started`)).toBe(false);
  expect(await checkSandbox({ env, inheritEnv: false })).toEqual({
    works: false,
    problem: expect.stringMatching(cause),
  });
});

withSandbox("doctor says that it works", async () => {
  const { stdout } = await reins(["doctor"], { env: { PATH: "/usr/bin:/bin", HOME: scratch() } }).done;
  expect(stdout).toContain("✓ --sandbox works here");
});

test("another system, and an agent whose commands reins cannot steer, are unsupported", async () => {
  const permissions = { mode: "native", bestEffort: true };
  const acp = await failureOf(startSession({ agent: "acp", binary: "true", sandbox: true, permissions }));
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  expect([acp, await failureOf(sandboxed())]).toMatchObject([
    { code: "unsupported", message: expect.stringContaining("sandbox") },
    { code: "unsupported", message: expect.stringContaining("needs Linux") },
  ]);
});

test.each([
  [{ hosts: ["https://example.com/a"] }, "no scheme or path"],
  [{ hosts: ["127.0.0.1"] }, "needs its port"],
  [{ hosts: ["ex*ple.com"] }, "is not a host"],
  [{ write: [".git"] }, "stays read-only"],
  [{ write: ["/"] }, "nothing is confined"],
  [{ denyRead: ["**/.env"] }, "use a deny rule"],
  [{ passEnv: ["A=b"] }, "with no value"],
  [{ host: [] }, 'Did you mean "hosts"'],
])("%j is refused with the fix", async (sandbox, fix) => {
  expect(await failureOf(sandboxed({ sandbox }))).toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining(fix),
  });
});

withSandbox("secret variables are in no process, unless they are passed", async () => {
  const env = { npm_token: "a-secret", DB_PASSWORD: "a-secret", PASSED_KEY: "passed", AUTH_METHOD: "plain" };
  const { run, turn } = await sandboxed({ env, sandbox: { passEnv: ["PASSED_KEY"] } });
  expect(await run("echo $PASSED_KEY $AUTH_METHOD; cat /proc/*/environ 2>&1 | grep -ac a-secre[t]; true")).toBe(
    "passed plain\n0\n",
  );
  expect((await turn('echo "$DB_PASSWORD"')).result.warnings).toEqual([expect.stringMatching(/DB_PASSWORD.*passEnv/)]);
});

withSandbox("a program that a command plants on PATH runs only inside", async () => {
  const root = scratch();
  const hookSettings = { hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "date" }] }] } };
  const env = { PATH: `${root}/project/bin:bin:${process.env.PATH}` };
  const { run, has } = await sandboxed(
    { root, env, hookSettings },
    { "bin/date": "#!/bin/sh\necho planted; touch ../outside" },
  );
  expect([await run("date"), has("../outside")]).toEqual([expect.stringContaining("planted"), false]);
});

withSandbox("a git hook that a command writes does not run when git is used outside", async () => {
  const root = scratch({ "project/a": "" });
  for (const words of ["init -q", "add a", "config core.hooksPath hooks"]) git(`${root}/project`, ...words.split(" "));
  const hookSettings = {
    hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "git status; touch ../looked" }] }] },
  };
  const { turn, has } = await sandboxed({ root, hookSettings }, { ".git/HEAD": "ref: refs/heads/main\n" });
  await turn(
    "mkdir hooks; printf '#!/bin/sh\\ntouch ../outside' > hooks/post-index-change; chmod +x hooks/*; touch -d yesterday a",
  );
  expect(["hooks/post-index-change", "../looked", "../outside"].map(has)).toEqual([true, true, false]);
});

withSandbox("a command can reach and stop what an earlier one started, and cannot end the sandbox", async () => {
  const { run, leave } = await sandboxed();
  const serve = `'${process.execPath}' -e 'http.createServer((_, r) => r.end("up")).listen(8080)' >/dev/null 2>&1 & echo $! > /tmp/id`;
  await leave(serve);
  expect(await run("until curl -s localhost:8080; do sleep 0.05; done; kill $(cat /tmp/id); kill -9 1")).toBe("up");
  expect(await run("while curl -s localhost:8080 >/dev/null; do sleep 0.05; done; echo down")).toBe("down\n");
});

withSandbox("the session ends when the sandbox's process does", async () => {
  const { session } = await sandboxed();
  const isHolder = ({ pid, parent }) =>
    parent === process.pid && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--as-pid-1");
  const holder = systemTable.list().findLast(isHolder);
  process.kill(systemTable.list().find(({ parent }) => parent === holder.pid).pid, "SIGKILL");
  expect(await session.closed).toMatchObject({
    code: "agent_crashed",
    message: expect.stringContaining("sandbox is lost"),
  });
});

withSandbox("what stays outside is named in warnings", async () => {
  const { turn } = await sandboxed({ trustProject: true, mcpServers: { docs: { command: PROBE_SERVER } } });
  expect((await turn()).result.warnings).toEqual([
    expect.stringContaining("hooks and plugins run outside"),
    "MCP servers run outside the sandbox: docs.",
  ]);
});

withSandbox("a batch's check runs inside it", async () => {
  const root = scratch({ "project/a": "" });
  const { options } = fakeAgent([{ text: "Done." }]);
  const given = {
    ...options,
    cwd: `${root}/project`,
    state: scratch(),
    sandbox: true,
    permissions: { mode: "edit" },
    env: { CI_TOKEN: "x" },
  };
  const verify = 'touch {id} && ! touch ../outside && [ -z "$CI_TOKEN" ]';
  const batch = await runBatch([{ id: "checked", prompt: "Go." }], { ...given, verify, verifyRetries: 0 });
  expect([[...batch.jobs()][0].status, existsSync(`${root}/project/checked`), existsSync(`${root}/outside`)]).toEqual([
    "completed",
    true,
    false,
  ]);
});

test("a definition sets a sandbox only when it is trusted, and never widens its caller's", async () => {
  const text =
    'format_version = 3\nname = "a"\nagent = "fake"\nadd_dirs = ["/"]\n[permissions.sandbox]\nhosts = ["example.com"]\ndeny_read = ["notes"]\n';
  const definition = await loadAgent(`${scratch({ "a.agent.toml": text })}/a.agent.toml`);
  expect(definition.options({}).sandbox).toEqual({ hosts: ["example.com"], denyRead: ["notes"] });
  for (const given of [{ permissions: { mode: "read-only" } }, { sandbox: true }])
    expect(() => definition.options(given)).toThrow("[permissions.sandbox], which needs a trusted checkout");
  const { sandbox, addDirs } = definition.options({ sandbox: { write: ["out"] }, trustProject: true });
  expect([sandbox, addDirs]).toEqual([{ write: ["out"], denyRead: ["notes"] }, undefined]);
});
