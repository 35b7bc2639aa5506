// Codex under an administrator's requirements.toml, which only the agent's process sees in /etc.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasPrivateMounts, withEtc } from "../../scripts/programs.mjs";
import { failureOf, PROBE_SERVER, realAgent, writeFiles } from "../support/bench.ts";

const DONE = { text: "Done." };

async function managed(requirements) {
  const t = await realAgent("codex");
  const command = withEtc(join(t.outside, "etc")).map((word) => `'${word}'`);
  const require = (text) => writeFiles(t.outside, { "etc/codex/requirements.toml": text });
  writeFiles(t.outside, { managed: `#!/bin/sh\nexec ${command.join(" ")} codex "$@"\n` });
  require(requirements);
  return { ...t, require, start: (more) => t.start({ binary: join(t.outside, "managed"), ...more }) };
}

describe.runIf(hasPrivateMounts())("requirements", () => {
  test("a list of servers without the gate's fails the start, and one with it lets the gate work", async () => {
    const t = await managed('[mcp_servers.other]\nidentity = { command = "other" }\n');
    expect(await failureOf(t.start())).toMatchObject({
      code: "start_failed",
      message: expect.stringContaining("reins_gate"),
    });

    t.require('[mcp_servers.reins_gate]\nidentity = { url = { match = "prefix", value = "http://127.0.0.1:" } }\n');
    const session = await t.start({ permissions: { allow: ["bash(touch yes)"] } });
    await t.turn(session, [{ shell: "touch yes" }, { shell: "touch no" }, DONE]);
    expect(["yes", "no"].filter(t.has)).toEqual(["yes"]);
    const unlisted = await failureOf(t.start({ mcpServers: { probe: { command: "node", args: [PROBE_SERVER] } } }));
    expect([unlisted.code, unlisted.message]).toEqual(["unsupported", expect.stringContaining('MCP server "probe"')]);
  });

  test.each([
    [
      "untrusted",
      'allowed_sandbox_modes = ["read-only", "workspace-write"]\nallowed_approval_policies = ["untrusted"]\n',
    ],
    [
      "never",
      'allowed_approval_policies = ["never"]\ndefault_permissions = ":read-only"\n[allowed_permission_profiles]\n":read-only" = true\n":workspace" = true\n',
    ],
  ])("without full access, and with the approval policy %s, the widest sandbox is taken", async (_policy, text) => {
    const t = await managed(text);
    const session = await t.start({ permissions: { allow: ["bash(touch yes)"] } });
    const { result } = await t.turn(session, [{ shell: "touch yes" }, { shell: "touch no" }, DONE]);
    expect(["yes", "no"].filter(t.has)).toEqual(["yes"]);
    expect(result.warnings).toContainEqual(expect.stringContaining("sandbox on (workspace-write)"));
    expect((await failureOf(session.setMode({ native: "danger-full-access" }))).code).toBe("unsupported");
  });

  test("what would let a call pass the gate by is refused", async () => {
    const t = await managed("[features]\nunified_exec_tty = true\n");
    const typing = await failureOf(t.start({ permissions: { mode: "edit" } }));
    expect([typing.code, typing.message]).toEqual(["unsupported", expect.stringContaining("unified_exec_tty")]);
    t.require("allow_managed_hooks_only = true\n");
    expect((await failureOf(t.start())).message).toContain("did not load the hook");
  });
});
