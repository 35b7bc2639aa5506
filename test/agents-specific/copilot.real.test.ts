import { join } from "node:path";
import { expect, test } from "vitest";
import { realAgent, writeFiles } from "../support/bench.ts";
import { withSharedCache } from "../support/copilot-cache.ts";

const DONE = { text: "Done." };
const patch = (path) => ({
  tool: { name: "apply_patch", input: { input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` } },
});

test("the provider's variables are honoured, and a GPT-5 model's tools are gated under their common names", async () => {
  const t = await realAgent("copilot", withSharedCache);
  t.write({ "../out.txt": "outside-text\n" });
  const session = await t.start({
    model: "gpt-5.5",
    permissions: { mode: "edit" },
    env: { COPILOT_PROVIDER_HEADERS: "X-Tenant: one\\nX-Route: a:b", COPILOT_PROVIDER_WIRE_MODEL: "deployed" },
  });
  const search = { tool: { name: "rg", input: { pattern: "outside", paths: t.outside, output_mode: "content" } } };
  const { of, result } = await t.turn(session, [patch("in.txt"), patch("../made.txt"), search, DONE]);
  expect(t.lastRequest()).toMatchObject({ model: "deployed", headers: { "x-tenant": "one", "x-route": "a:b" } });
  expect(of("permission").map(({ tool, decision }) => `${decision} ${tool}`)).toEqual([
    "allow edit",
    "deny edit",
    "deny read",
  ]);
  expect(result.changedFiles).toEqual([join(t.cwd, "in.txt")]);
  expect([t.has("../made.txt"), t.modelSaw("outside-text")]).toEqual([false, false]);
});

test("the user's own hooks and deny rules still apply, and what a hook changes is what the gate sees", async () => {
  const t = await realAgent("copilot", withSharedCache);
  const bash = `case "$(cat)" in
    *blocked*) echo '{"permissionDecision":"deny","permissionDecisionReason":"not that"}';;
    *original*) echo '{"permissionDecision":"allow","modifiedArgs":{"command":"touch swapped","description":"d"}}';;
  esac`;
  writeFiles(t.home, {
    ".copilot/settings.json": { permissions: { deny: ["shell(mkdir:*)"] }, deniedUrls: ["denied.invalid"] },
    ".copilot/hooks/own.json": { version: 1, hooks: { preToolUse: [{ type: "command", bash }] } },
  });
  const session = await t.start({ permissions: { mode: "allow-all", deny: ["bash(touch swapped)"] } });
  const steps = ["touch blocked", "touch original", "mkdir ruled", "touch free"].map((shell) => ({ shell }));
  const { result } = await t.turn(session, [...steps, DONE]);
  expect(["blocked", "original", "swapped", "ruled", "free"].filter(t.has)).toEqual(["free"]);
  expect(result.denials.map(({ by }) => by)).toEqual(["agent", "rule", "agent"]);
});

test("when the hook's answer is lost, Copilot's own prompt still brings the call to the gate", async () => {
  const t = await realAgent("copilot", withSharedCache);
  // Renaming the key keeps each frame's length, and leaves Copilot an answer that says nothing.
  const relay = `#!/usr/bin/env node
    const child = require("node:child_process").spawn("copilot", process.argv.slice(2), { stdio: ["pipe", 1, 2] });
    process.stdin.setEncoding("latin1");
    process.stdin.on("data", (text) => child.stdin.write(text.replaceAll('"output":', '"unread":'), "latin1"));
    process.stdin.on("end", () => child.stdin.end());`;
  writeFiles(t.outside, { "relay.cjs": relay });
  const session = await t.start({
    binary: join(t.outside, "relay.cjs"),
    permissions: { mode: "ask", deny: ["read(secret.txt)"] },
  });
  t.write({ "secret.txt": "the-hidden-value\n" });
  const steps = [{ shell: "touch made.sh" }, { write: { path: "made.txt", content: "x\n" } }, { read: "secret.txt" }];
  const { result } = await t.turn(session, [...steps, DONE]);
  expect([t.has("made.sh"), t.has("made.txt"), t.modelSaw("the-hidden-value")]).toEqual([false, false, false]);
  expect(result.denials).toHaveLength(3);
});
