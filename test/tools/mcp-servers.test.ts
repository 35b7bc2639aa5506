import { join } from "node:path";
import { expect, test } from "vitest";
import { Secrets } from "../../src/session/events/secrets.ts";
import { loadMcpServers } from "../../src/tools/mcp-servers.ts";
import { scratch } from "../support/bench.ts";

const file = (content) => join(scratch({ "mcp.json": content }), "mcp.json");
const variable = (text) => `\${${text}}`;

function failure(source) {
  try {
    return loadMcpServers([source], {});
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
}

test("a file's variables are expanded once, its other programs' keys warn, and a later source wins", () => {
  const mcpServers = {
    a: { type: "local", command: "x", args: [variable("A"), variable("NONE:-fallback")], timeout: 5, evn: {} },
    b: { type: "streamable-http", url: `https://${variable("HOST")}/mcp`, headers: { K: variable("EMPTY") } },
    off: { command: variable("NONE"), disabled: true },
    c: { command: "old" },
  };
  const path = file(
    `\ufeff// Saved on Windows\r\n${JSON.stringify({ mcpServers }, undefined, 2).replaceAll("\n", "\r\n")}`,
  );
  const env = { A: variable("HOST"), HOST: "example.com", EMPTY: "" };
  expect(loadMcpServers([path, { c: { command: variable("A") } }], env)).toEqual({
    servers: {
      a: { type: "stdio", command: "x", args: [variable("HOST"), "fallback"], env: {} },
      b: { type: "http", url: "https://example.com/mcp", headers: { K: "" } },
      c: { type: "stdio", command: variable("A"), args: [], env: {} },
    },
    warnings: [
      `${path}: mcpServers.a.timeout is not used.`,
      `${path}: mcpServers.a.evn is not used. Did you mean "env"?`,
    ],
  });
});

test.each([
  [{ command: "x", url: "http://h" }, /either "command" or "url"/],
  [{ command: "x", headers: {} }, /"headers" is not a known key/],
  [{ type: "sse", url: "http://h" }, /streamable HTTP/],
  [{ url: "file:///secret-value" }, /url: must be an http or https URL/],
  [{ url: "http://h", headers: { A: "secret-value\r\nB: 1" } }, /headers\.A: must be one line/],
  [{ command: "x", env: { A: 1 } }, /env\.A: expected string/],
])("a bad server is refused, and no value is quoted (%#)", (server, cause) => {
  expect(failure({ s: server })).toMatch(cause);
  expect(failure({ s: server })).toMatch(/^invalid_options: mcpServers\.s(?!.*secret-value)/s);
});

test("a file with the wrong shape, a bad name or an unset variable is refused by its name", () => {
  expect(failure(file({ servers: {} }))).toMatch(/^invalid_file: .*mcp\.json: needs the shape/);
  expect(failure(file({ mcpServers: { "a.b": { command: "x" } } }))).toMatch(/mcpServers\.a\.b: a server's name/);
  expect(failure(file({ mcpServers: { a: { command: variable("KEY") } } }))).toMatch(/the variable KEY is not set/);
});

test("a plugin's file has its servers at the top level, and knows its folder", () => {
  const root = scratch({ ".mcp.json": { db: { command: `${variable("CLAUDE_PLUGIN_ROOT")}/serve` } } });
  expect(loadMcpServers([`${root}/.mcp.json`], {}).servers).toMatchObject({ db: { command: `${root}/serve` } });
});

test("what a server is given is masked if its name or shape says that it is a secret", () => {
  const secrets = new Secrets({});
  const env = {
    NODE_ENV: "production",
    DB_PASS: "hunter2",
    DSN: "postgres://u:p@db/app",
    DATA_DIR: "some/long/folder",
    GITHUB_REPO: "acme/web-frontend",
    AUTH_METHOD: "session",
    COMMIT: "0123456789abcdef0123456789abcdef01234567",
    GITHUB: `ghp_${"a".repeat(36)}`,
    apiKey: "camel-case",
  };
  const url = "https://user:in-the-address@h/mcp?api_key=in-query&v=1";
  secrets.addServers(
    loadMcpServers([{ a: { command: "x", env }, b: { url, headers: { Accept: "application/json" } } }], {}).servers,
  );
  expect(secrets.mask([...Object.values(env), url, "application/json"])).toEqual([
    "production",
    "[secret]",
    "[secret]",
    "some/long/folder",
    "acme/web-frontend",
    "session",
    env.COMMIT,
    "[secret]",
    "[secret]",
    "https://user:[secret]@h/mcp?api_key=[secret]&v=1",
    "application/json",
  ]);
});
