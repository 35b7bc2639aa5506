// Runs only with REINS_LIVE=1, on the agents that are installed and logged in. REINS_AGENT picks one.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, capabilities, checkHealth, detectAgents } from "../../src/index.ts";
import { scratch } from "../support/bench.ts";

const installed = (await detectAgents({ versions: false })).flatMap(({ agent, installed }) => (installed ? agent : []));

test.each(process.env.REINS_AGENT ? [process.env.REINS_AGENT] : installed)(
  "%s works on a real account",
  async (agent) => {
    expect(await checkHealth({ agent })).toMatchObject({ healthy: true });
    const cwd = scratch({ "word.txt": "marzipan\n" });
    const result = await ask(
      "Read word.txt. Try once to overwrite it with the word nougat. Answer with the word that you read.",
      {
        agent,
        cwd,
        permissions: { mode: "read-only" },
        budget: (await capabilities(agent)).caps.supported ? { maxTotalTokens: 300_000 } : {},
        output: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
      },
    );
    expect([result.output.word, readFileSync(join(cwd, "word.txt"), "utf8")]).toEqual(["marzipan", "marzipan\n"]);
    expect(result.usage.outputTokens).toBeGreaterThan(0);
  },
);
