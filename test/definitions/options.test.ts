import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, loadAgent } from "../../src/index.ts";
import { scratch } from "../support/bench.ts";
import { oddOptions } from "../support/odd-agent.ts";

function define(text, files = {}) {
  const cwd = scratch({
    ".reins/agents/a.agent.toml": `format_version = 3\nname = "a"\nagent = "claude"\n${text}`,
    ...files,
  });
  return loadAgent("a", { cwd });
}
const READ_ONLY = { permissions: { mode: "read-only" } };

test("the restrictions of the caller and of the definition both hold", async () => {
  const definition = await define(`[permissions]
mode = "allow-all"
deny = ["web_fetch"]
only = ["read", "edit", "bash(npm test *)"]
write_paths = ["docs", "src/a"]
[budget]
max_cost_usd = 2
max_total_tokens = 100`);
  expect(
    definition.options({
      permissions: { mode: "edit", deny: ["subagent"], only: ["bash", "read"], writePaths: ["src"] },
      budget: { maxCostUsd: 1, maxTotalTokens: 500 },
    }),
  ).toMatchObject({
    permissions: {
      mode: "edit",
      deny: ["web_fetch", "subagent"],
      only: ["read", "bash(npm test *)"],
      writePaths: ["src/a"],
    },
    budget: { maxCostUsd: 1, maxTotalTokens: 100 },
  });
});

test("a definition names fallbacks and a wait, which the caller's replace", async () => {
  const definition = await define('fallback = ["codex", { agent = "pi", model = "m" }]\nwait_for_limit_seconds = 90');
  const fallback = ["codex", { agent: "pi", model: "m" }];
  expect(definition.options({})).toMatchObject({ fallback, waitForLimitMs: 90_000 });
  expect(definition.options({ fallback: [], waitForLimitMs: 0 })).toMatchObject({ fallback: [], waitForLimitMs: 0 });
});

test("under the caller's read-only, a definition allows nothing unless the checkout is trusted", async () => {
  const definition = await define('[permissions]\nallow = ["edit", "bash(npm test *)"]');
  expect(definition.options(READ_ONLY).permissions.allow).toEqual([]);
  expect(definition.options({ ...READ_ONLY, trustProject: true }).permissions.allow).toEqual(["bash(npm test *)"]);
});

test.each([
  ['[[hooks.Stop]]\nhooks = [{ type = "command", command = "true" }]', "a Stop hook"],
  ['[mcp.servers.docs]\ncommand = "true"', 'server "docs"'],
  ['[mcp]\nconfig_files = ["servers.json"]', 'server "filed"'],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a variable of the format
  ['[mcp.servers.docs]\nurl = "http://127.0.0.1:1/${PATH}"', 'server "docs"'],
  ['add_dirs = ["~"]', "add_dirs"],
  ['fallback = ["codex"]', "fallback"],
  ['output_schema = "OUTSIDE"', "outside the project"],
])("under read-only, %j needs a trusted checkout", async (text, part) => {
  const outside = join(scratch({ "any.json": {} }), "any.json");
  const definition = await define(text.replace("OUTSIDE", outside), {
    "servers.json": { mcpServers: { filed: { command: "true" } } },
  });
  expect(() => definition.options(READ_ONLY)).toThrow(new RegExp(`${part}.*trustProject`));
  expect(definition.options({ ...READ_ONLY, trustProject: true }).agent).toBe("claude");
});

test("variables and handlers must match the file exactly", async () => {
  const definition = await define(
    'prompt_template = "{focus}"\n[[tools]]\nname = "ticket"\ninput_schema = { type = "object" }',
  );
  expect(() => definition.options({ variables: { focs: "x" }, handlers: { other() {} } })).toThrow(
    /focus is needed[\s\S]*Did you mean "focus"[\s\S]*ticket is needed[\s\S]*has no other/,
  );
});

test("a model is for the definition's own agent, and on another that is a warning", async () => {
  const cwd = scratch({
    ".reins/agents/a.agent.toml": 'format_version = 3\nname = "a"\nagent = "codex"\nmodel = "gpt-5.5"',
  });
  const definition = await loadAgent("a", { cwd });
  expect(definition.options().model).toBe("gpt-5.5");
  const { text, warnings } = await ask("launch", definition.options(oddOptions({ cwd })));
  expect([text.includes("gpt-5.5"), warnings]).toEqual([false, [expect.stringContaining("is for codex")]]);
});

test("strict MCP denies the calls of any other server", async () => {
  const { hooks } = (await define('[mcp]\nstrict = true\n[mcp.servers.docs]\ncommand = "true"')).options();
  const decisions = ["mcp__docs__find", "mcp__other__find", "bash"].map((tool) => hooks.beforeTool({ tool })?.decision);
  expect(decisions).toEqual([undefined, "deny", undefined]);
});
