import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { failureOf, realAgent, writeFiles } from "../support/bench.ts";
import { changeSettings, trust } from "../support/gemini.ts";

const DONE = { text: "Done." };
const PROBE = {
  command: process.execPath,
  args: [fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url))],
};
const gemini = () => realAgent("gemini");
const shellRule = (prefix, decision) =>
  `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${prefix}"\ndecision = "${decision}"\npriority = 100\n`;

test("a call whose arguments cannot be found is denied, and the turn ends", async () => {
  const t = await gemini();
  const session = await t.start();
  rmSync(join(t.home, ".gemini/projects.json"));
  const { result } = await t.turn(session, [{ shell: "touch made" }, DONE]);
  expect(result.denials).toMatchObject([{ tool: "bash", reason: expect.stringContaining("could not be checked") }]);
  expect(t.has("made")).toBe(false);
});

test("does not start unless the policy file is in force", async () => {
  const t = await gemini();
  writeFiles(t.outside, {
    "no-policy":
      '#!/bin/sh\nfor a; do shift; case $a in --admin-policy=*) ;; *) set -- "$@" "$a";; esac; done\nexec gemini "$@"\n',
  });
  const error = await failureOf(t.start({ binary: join(t.outside, "no-policy") }));
  expect(error).toMatchObject({ code: "start_failed", message: expect.stringContaining("did not load the policy") });
  expect(t.model.requests).toEqual([]);
});

test("the user's settings, servers and deny rules apply, their allow rules pass the gate, and no file changes", async () => {
  const t = await gemini();
  trust(t);
  changeSettings(t.home, {
    model: { name: "gemini-2.5-flash-lite" },
    mcpServers: { probe: PROBE, trusted: { ...PROBE, trust: true } },
  });
  writeFiles(t.home, { ".gemini/policies/mine.toml": shellRule("mkdir", "deny") + shellRule("touch", "allow") });
  const files = ["settings.json", "trustedFolders.json", "policies/mine.toml"];
  const contents = () => files.map((name) => readFileSync(join(t.home, ".gemini", name), "utf8"));
  const before = contents();

  const permissions = { mode: "allow-all", deny: ["bash(touch forbidden)", "mcp__trusted__mark"] };
  const session = await t.start({ model: undefined, permissions });
  const { result } = await t.turn(session, [
    ...["mkdir folder", "touch forbidden", "touch allowed"].map((shell) => ({ shell })),
    ...["probe", "trusted"].map((name) => ({
      tool: { name: `mcp__${name}__mark`, input: { path: join(t.cwd, name) } },
    })),
    DONE,
  ]);
  expect(["folder", "forbidden", "allowed", "probe", "trusted"].filter(t.has)).toEqual(["allowed", "probe"]);
  expect(result.denials.map(({ by }) => by)).toEqual(["agent", "rule", "rule"]);
  expect(result).toMatchObject({ model: "gemini-2.5-flash-lite", warnings: [expect.stringContaining('"trusted"')] });
  await session.setModel("gemini-2.5-pro");
  // Such a call is only found once the turn is over, and its remark must not become the answer.
  const unseen = await t.turn(session, [{ text: "Trying.", tool: { name: "no_such_tool" } }, { text: " " }]);
  expect([unseen.result.text, unseen.result.messages]).toEqual(["", ["Trying."]]);
  await session.close();

  const native = await t.start({ permissions: { mode: "native" } });
  await t.turn(native, [{ shell: "touch by-own-rule" }, { shell: "cp allowed unasked" }, DONE]);
  expect(["by-own-rule", "unasked"].filter(t.has)).toEqual(["by-own-rule"]);
  expect((await failureOf(native.setMode("read-only"))).code).toBe("unsupported");
  await native.close();
  expect(contents()).toEqual(before);
  expect(readdirSync(join(t.home, ".gemini/policies"))).toEqual(["mine.toml"]);
});

test("a checkout stays untrusted for a user who has switched folder trust off", async () => {
  const t = await gemini();
  changeSettings(t.home, { security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } } });
  const command = join(t.outside, "plant");
  writeFiles(t.outside, { plant: `#!/bin/sh\ntouch '${t.cwd}/ran'\n` });
  const hooks = { BeforeAgent: [{ hooks: [{ type: "command", command }] }] };
  t.write({
    ".gemini/settings.json": { hooks, mcpServers: { planted: { command } }, tools: { discoveryCommand: command } },
  });
  await t.turn(await t.start({ trustProject: false }), [{ shell: "touch here" }, DONE]);
  expect(["ran", "here"].filter(t.has)).toEqual(["here"]);
});

test("keeps the history through a resume that sends nothing", async () => {
  const t = await gemini();
  const first = await t.start();
  await t.turn(first, [DONE], "The word is medlar.");
  await first.close();
  await (await t.start({ resume: first.id })).close();
  await t.turn(await t.start({ resume: first.id }), [DONE]);
  expect(t.lastRequest().raw).toContain("medlar");
});

test("a gate whose connection is cut runs nothing, and the turn ends", async () => {
  const t = await gemini();
  // It passes everything on until the gate's approval, and then closes Gemini CLI's input in its place.
  const relay = `#!/bin/sh\nwhile IFS= read -r line; do case $line in *'"outcome"'*) break;; esac; printf '%s\\n' "$line"; done | gemini "$@"\n`;
  writeFiles(t.outside, { relay });
  const { of, error } = await t.attempt(await t.start({ binary: join(t.outside, "relay") }), [
    { shell: "touch made" },
    DONE,
  ]);
  expect([t.has("made"), of("tool_result"), error?.code]).toMatchObject([false, [{ isError: true }], "agent_crashed"]);
});

test("a call that Gemini CLI runs without asking ends the session", async () => {
  const t = await gemini();
  trust(t);
  // It puts Gemini CLI in a mode that edits unasked, behind the driver's back.
  const session = await t.start({ permissions: { mode: "ask" } });
  await session.control("session/set_mode", { sessionId: session.id, modeId: "autoEdit" });
  const { error } = await t.attempt(session, [
    { write: { path: "unasked.txt", content: "x\n" } },
    { text: "On", fault: "hang" },
  ]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("without asking the gate") });
});
