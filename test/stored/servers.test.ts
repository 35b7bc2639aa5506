import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mcpConfig } from "../../src/index.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";

const AGENTS = ["claude", "codex", "opencode", "copilot", "pi", "gemini"];
const STDIO = { command: "node", args: ["a b", '"q"', "-x"], env: { TOKEN: "!secret\\value" } };
const HTTP = { url: "https://example.com/mcp", headers: { "X-Key": "secret" } };

function inHome(agent, files, more = {}) {
  const [home, warnings] = [scratch(files), []];
  const options = { env: { HOME: home }, inheritEnv: false, onWarning: (text) => warnings.push(text), ...more };
  return { home, warnings, config: mcpConfig(agent, options), read: (name) => readFileSync(join(home, name), "utf8") };
}

test.each(AGENTS)("%s: servers round-trip, are replaced, and hide their values unless asked", async (agent) => {
  const { config, warnings } = inHome(agent);
  expect(await config.list()).toEqual([]);
  const { path } = await config.add("one", HTTP);
  expect([statSync(path).mode & 0o777, (await config.add("one", STDIO)).replaced]).toEqual([0o600, true]);
  await config.add("two", HTTP);
  expect(await config.list({ reveal: true })).toEqual([
    { agent, name: "one", type: "stdio", enabled: true, ...STDIO },
    { agent, name: "two", type: "http", enabled: true, ...HTTP },
  ]);
  expect(JSON.stringify(await config.list())).not.toContain("secret");
  expect([await config.remove("one"), await config.remove("one")]).toEqual([true, false]);
  expect(warnings).toEqual([expect.stringContaining('no server "one"')]);
});

test.each(AGENTS)("%s: configDir takes the file out of the home folder", async (agent) => {
  const configDir = scratch();
  const { config, home } = inHome(agent, {}, { configDir });
  expect((await config.add("one", STDIO)).path.startsWith(configDir)).toBe(true);
  expect([readdirSync(home), (await config.list()).length]).toEqual([[], 1]);
});

test("Codex's bearer-token variable round-trips, and a mix of stdio and HTTP is refused", async () => {
  const { config } = inHome("codex");
  await config.add("one", { ...HTTP, bearerTokenEnvVar: "MY_TOKEN" });
  expect(await config.list()).toMatchObject([{ bearerTokenEnvVar: "MY_TOKEN" }]);
  expect((await failureOf(config.add("two", { ...HTTP, ...STDIO }))).code).toBe("invalid_options");
});

test("a link, the mode, a byte-order mark and CRLF survive", async () => {
  const text = '\ufeff{\r\n\t// 設定\r\n\t"theme": "dark",\r\n}';
  const { config, home, read } = inHome("gemini", { "dotfiles/settings.json": text });
  const [link, target] = [join(home, ".gemini/settings.json"), join(home, "dotfiles/settings.json")];
  mkdirSync(join(home, ".gemini"));
  symlinkSync("../dotfiles/settings.json", link);
  chmodSync(target, 0o640);
  await config.add("one", STDIO);
  expect(read(".gemini/settings.json")).not.toMatch(/[^\r]\n|\n {2}/);
  await config.remove("one");
  expect([read("dotfiles/settings.json"), lstatSync(link).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([
    text,
    true,
    0o640,
  ]);
});

test.each([
  ["claude", ".claude.json", '{"token": "secret", "mcpServers": {'],
  ["codex", ".codex/config.toml", 'token = "secret'],
  ["codex", ".codex/config.toml", 'mcp_servers = { a = { command = "secret" } }'],
])("%s: %s is never written when it holds %j", async (agent, file, text) => {
  const { config, read } = inHome(agent, { [file]: text });
  const { code, message } = await failureOf(config.add("one", STDIO));
  expect([code, message.includes(file), message.includes("secret"), read(file)]).toEqual([
    "invalid_file",
    true,
    false,
    text,
  ]);
});

test("a malformed entry is skipped by name", async () => {
  const { config, warnings } = inHome("claude", { ".claude.json": { mcpServers: { bad: { args: 1 }, good: STDIO } } });
  expect([await config.list(), warnings]).toMatchObject([[{ name: "good" }], [expect.stringContaining('"bad"')]]);
});

test("twenty commands at once lose no server", async () => {
  const place = { env: { HOME: scratch() } };
  const names = Array.from({ length: 20 }, (_, index) => `s${index}`);
  const add = (name) =>
    reins(["mcp", "add", name, "-a", "claude", "-a", "codex", "--env", "K=v", "--", "node", "-x"], place);
  expect((await Promise.all(names.map((name) => add(name).done))).map(({ code }) => code)).toEqual(names.map(() => 0));
  const listed = JSON.parse((await reins(["mcp", "list", "--json"], place).done).stdout);
  expect(listed.map(({ agent, name }) => `${agent} ${name}`).sort()).toEqual(
    names.flatMap((name) => [`claude ${name}`, `codex ${name}`]).sort(),
  );
  expect(listed[0]).toMatchObject({ args: ["-x"], env: { K: "[hidden]" } });
});
