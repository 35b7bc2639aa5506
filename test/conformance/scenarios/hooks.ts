import { spawn } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { until } from "../../support/bench.ts";

const DONE = { text: "Done." };

export const hooks = {
  async "the example hooks, written for Claude Code, block a command, add context and call a webhook"(t) {
    cpSync(new URL("../../../examples/hooks", import.meta.url), t.cwd, { recursive: true });
    const receiver = spawn(process.execPath, ["receiver.mjs", "0"], { cwd: t.cwd, env: {} });
    onTestFinished(() => void receiver.kill());
    let received = "";
    receiver.stdout.on("data", (chunk) => {
      received += chunk;
    });
    const [url] = await until(() => /http:\S+(?=\n)/.exec(received));
    const slow = {
      matcher: "Write",
      hooks: [{ type: "command", command: "if grep -q slow.txt; then sleep 600; fi", timeout: 3 }],
    };
    t.write({ "hooks.json": t.read("hooks.json").replace("http://127.0.0.1:8787", url) });

    const session = await t.start({ hookSettings: [join(t.cwd, "hooks.json"), { PreToolUse: [slow] }] });
    const { result } = await t.turn(session, [
      { shell: "touch blocked; git push --force" },
      { shell: "touch allowed" },
      { write: { path: "made.txt", content: "x\n" } },
      { write: { path: "slow.txt", content: "x\n" } },
      DONE,
    ]);
    expect(["blocked", "allowed", "made.txt", "slow.txt"].filter(t.has)).toEqual(["allowed", "made.txt"]);
    expect(result.denials).toMatchObject([
      { by: "hook" },
      { by: "hook", reason: expect.stringContaining("no answer came") },
    ]);
    expect([t.modelSaw("Push a new branch instead"), t.modelSaw("Today is 2")]).toEqual([t.able("denialReason"), true]);
    await until(() => received.includes("made.txt"));
    expect(received.trim().split("\n").slice(1)).toEqual([
      'PostToolUse Bash {"command":"touch allowed"}',
      `PostToolUse Write ${JSON.stringify({ file_path: join(t.cwd, "made.txt"), content: "x\n" })}`,
    ]);
  },

  async "hook functions run at every point, rewrite a call, refuse a prompt and send the agent back"(t) {
    const seen = [];
    const session = await t.start({
      hooks: {
        sessionStart: ({ sessionId }) => {
          seen.push(`start ${sessionId}`);
          return { context: "context-from-the-start" };
        },
        prompt: ({ prompt }) => (prompt === "Forbidden." ? { decision: "deny", reason: "Not that" } : undefined),
        beforeTool: ({ input }) =>
          input.command === "touch original" ? { input: { command: "touch rewritten" } } : undefined,
        afterTool: ({ tool, output }) => output.includes("printed") && seen.push(`after ${tool}`),
        turnEnd: ({ text }) => (text === "Half done." ? { decision: "continue", reason: "finish-the-job" } : undefined),
        sessionEnd: ({ cause }) => seen.push(`end ${cause}`),
      },
    });
    expect((await t.attempt(session, [DONE], "Forbidden.")).error).toMatchObject({
      code: "turn_failed",
      message: expect.stringContaining("Not that"),
    });
    const { result } = await t.turn(session, [
      { shell: "touch original" },
      { text: "Half done." },
      { shell: "echo printed" },
      DONE,
    ]);
    await session.close();

    expect([t.has("original"), t.has("rewritten")]).toEqual([false, t.able("rewriteInput")]);
    expect(result).toMatchObject({ messages: ["Half done.", "Done."], usage: { inputTokens: 400 } });
    expect(["Forbidden.", "context-from-the-start", "finish-the-job"].map(t.modelSaw)).toEqual([false, true, true]);
    expect(seen).toEqual([`start ${session.id}`, "after bash", "end session_closed"]);
  },
};
