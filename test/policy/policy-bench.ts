import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describeCall } from "../../src/driver/tool-table.ts";
import { Policy } from "../../src/policy/policy.ts";
import { scratch } from "../support/bench.ts";

export const TOOLS = {
  Shell: { tool: "bash", command: "command", cwd: "in" },
  Write: { tool: "edit", path: "path", content: "content" },
  Patch: { tool: "edit", patch: "patch" },
  Read: { tool: "read", path: "path" },
  Grep: { tool: "read", path: "path", searches: "contents" },
  Ripgrep: { tool: "read", path: "path", searches: "contents", skipsIgnoredBut: "glob" },
  Edit: { tool: "edit", path: "path", oldText: "old", newText: "new" },
  Fetch: { tool: "web_fetch", url: "url" },
  Todo: { harmless: true },
};

/** A project with a secret beside it, and links that lead out of it. */
export function project() {
  const root = scratch({
    "project/a.txt": "a\n",
    "project/src/b.txt": "b\n",
    "project/src/deep/.env": "KEY=1\n",
    "project/docs/keep.md": "",
    "project/docs-old/keep.md": "",
    "project/flags/--pre=evil": "",
    "project/bare/HEAD": "ref: refs/heads/main\n",
    "outside/inner/secret": "s\n",
  });
  const cwd = join(root, "project");
  mkdirSync(join(cwd, ".git"));
  symlinkSync(join(root, "outside", "inner"), join(cwd, "docs", "out"));
  symlinkSync(join(root, "outside", "missing"), join(cwd, "docs", "dangling"));
  symlinkSync(join(cwd, "src", "deep", ".env"), join(cwd, "docs", "alias"));
  symlinkSync("loop", join(cwd, "docs", "loop"));
  return { cwd, home: join(root, "outside") };
}

/** Functions that give a policy's word on a call: allow, ask, defer or deny. */
export function judge(permissions, places = project()) {
  const policy = new Policy(permissions, TOOLS, places);
  if (policy.problems.length > 0) throw new Error(policy.problems.join(" "));
  const describe = (nativeTool, nativeInput) => describeCall(TOOLS, { callId: "1", nativeTool, nativeInput }, places);
  const call = async (...args) =>
    (await policy.denial(describe(...args))) ? "deny" : policy.ruling(describe(...args)).decision;
  return {
    policy,
    places,
    describe,
    call,
    /** What the model is told of a shell line that is refused. */
    async reason(command) {
      const one = describe("Shell", { command });
      return (await policy.denial(one)) ?? policy.ruling(one).reason;
    },
    shell: (command) => call("Shell", { command }),
    write: (path) => call("Write", { path, content: "" }),
    read: (path) => call("Read", { path }),
    fetch: (url) => call("Fetch", { url }),
  };
}

export const lines = (text) => text.trim().split(/\n\s*/);

/** The inputs whose decision is not the expected one. */
export async function exceptions(decide, expected, inputs) {
  const decisions = await Promise.all(inputs.map((input) => decide(input)));
  return inputs.filter((_, index) => decisions[index] !== expected);
}
