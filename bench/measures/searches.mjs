// What a `read` denial costs the gate in a large project.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { TOOLS } from "../../dist/agents/claude/tools.js";
import { describeCall } from "../../dist/driver/tool-table.js";
import { Policy } from "../../dist/policy/policy.js";
import { interleaved, timed } from "../method.mjs";
import { makeProject } from "../project.mjs";

export async function searches(report) {
  for (const [files, target] of [[25_000, 25], [100_000]]) {
    const cwd = makeProject(files);
    try {
      const places = { cwd, home: cwd, env: { PATH: process.env.PATH } };
      const policy = new Policy({ mode: "read-only", deny: ["read(**/.env)"] }, TOOLS, places);
      const decide = (nativeTool, nativeInput) =>
        timed(async () => {
          const call = describeCall(TOOLS, { callId: "1", nativeTool, nativeInput }, places);
          const refusal = (await policy.denial(call)) ?? policy.ruling(call).reason;
          if (refusal !== undefined) throw new Error(refusal);
        });
      await setTimeout(1000);
      const size = `${files.toLocaleString("en-US")} files`;
      report(`${size}: the first search`, await decide("Grep", { pattern: "word" }), "ms");
      let added = 0;
      const { ratio: _, ...ms } = await interleaved(21, {
        "the agent's search tool": () => decide("Grep", { pattern: "word" }),
        "rg word": () => decide("Bash", { command: "rg word" }),
        "the list of denied paths": () => timed(() => policy.deniedPaths("read")),
        "rg word, after a file was added"() {
          writeFileSync(join(cwd, "package-0", `new-${added++}`), "");
          return decide("Bash", { command: "rg word" });
        },
        "git diff HEAD": () => decide("Bash", { command: "git diff HEAD" }),
      });
      for (const [what, value] of Object.entries(ms))
        report(`${size}: ${what}`, value, "ms", what.startsWith("git") ? undefined : target);
    } finally {
      rmSync(cwd, { recursive: true });
    }
  }
}
