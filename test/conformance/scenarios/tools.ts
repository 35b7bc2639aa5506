import { readdirSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import * as z from "zod";
import { defineTool } from "../../../src/index.ts";
import { deferred } from "../../../src/support/waiting.ts";
import { listenOnLoopback } from "../../../src/wire/loopback.ts";
import { McpToolServer } from "../../../src/wire/mcp-server.ts";
import { collect, PROBE_SERVER } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";
import { png } from "../../support/images.ts";
import { commandLines } from "../../support/processes.ts";

const DONE = { text: "Done." };
const call = (name, input = {}) => ({ tool: { name, input } });
const tool = (name, run, more = {}) => ({ name, description: `The ${name}`, input: { type: "object" }, run, ...more });

/** An HTTP MCP server with one tool, `whoami`, which answers with the headers that it got. */
async function httpServer(t) {
  const heard = [];
  const server = await listenOnLoopback(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const reply = await new McpToolServer("remote", {
      list: [{ name: "whoami", description: "Says who calls", inputSchema: { type: "object", properties: {} } }],
      async call() {
        heard.push(request.headers);
        return { content: [{ type: "text", text: `remote knows ${request.headers.authorization}` }] };
      },
    }).answer(JSON.parse(await text(request)));
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply && JSON.stringify(reply));
  });
  t.afterwards(server.close);
  return { url: `${server.url}/mcp`, heard };
}

const [stdioToken, httpToken] = ["stdio-token-6f1d2e", "http-token-9a57c3"];
// Each agent would expand one of these, or run it.
const literal = `!touch ran \${HOME} $HOME {env:HOME} "q" \\n $$`;

/** A read-only session with in-process tools, and with a stdio, an HTTP and a broken MCP server. */
export async function withTools(t) {
  const seen = [];
  const ticket = defineTool({
    name: "ticket",
    description: "Reads a ticket",
    input: z.object({ id: z.number().refine((id) => id !== 13, "is unlucky") }),
    run({ id }) {
      seen.push(id);
      return { title: `title-of-${id}` };
    },
  });
  const waiting = deferred();
  const given = [
    ticket,
    // Several agents have a tool of this name.
    tool("grep", () => "own-grep", { server: "my-tools" }),
    tool("count", () => 42),
    tool("whose", (_, { callId }) => `id=${callId}=`),
    tool("broken", () => Promise.reject(new Error("the-tracker-is-down"))),
    tool("chart", () => [
      { type: "text", text: "the-chart" },
      { type: "image", data: png(10) },
    ]),
    tool("wait", (_, { signal }) => new Promise(() => waiting.resolve(signal))),
    tool("forbidden", () => seen.push("forbidden")),
  ];
  const remote = await httpServer(t);
  const mcpServers = {
    local: {
      command: process.execPath,
      args: [PROBE_SERVER, literal],
      env: { PROBE_TOKEN: stdioToken, PLAIN: literal },
    },
    remote: { url: remote.url, headers: { Authorization: `Bearer ${httpToken}`, "X-Plain": literal } },
    broken: { command: process.execPath, args: ["--eval", "process.exit(1)"] },
  };
  const everything = [];
  const record = (value) => void everything.push(JSON.stringify(value));
  const session = await t.start({
    ...(t.able("tools") && { tools: given }),
    ...(t.able("mcpServers") && { mcpServers }),
    permissions: { mode: "read-only", allow: ["mcp__local__launch", "mcp__remote"], deny: ["mcp__reins__forbidden"] },
    onEvent: record,
    onFrame: record,
  });
  return { session, seen, waiting, remote, everything };
}

async function runsTools(t, { session, seen, waiting }) {
  const { of, result } = await t.turn(session, [
    call("ticket", { id: 12 }),
    call("ticket", { id: "twelve" }),
    call("ticket", { id: 13 }),
    call("broken"),
    call("count"),
    call("chart"),
    { calls: [call("whose"), call("whose")] },
    DONE,
  ]);
  expect([seen, of("tool_result").length]).toEqual([[12], 8]);
  expect(of("tool_call")[0]).toMatchObject({ tool: "ticket", input: { id: 12 }, inProcess: true });
  expect(of("tool_result")).toMatchObject([
    { tool: "ticket", isError: false, output: expect.stringContaining("title-of-12") },
    { tool: "ticket", isError: true },
    { tool: "ticket", isError: true },
    { tool: "broken", isError: true },
    { tool: "count", isError: false, output: expect.stringContaining("42") },
    { tool: "chart", isError: false },
    ...of("tool_result")
      .slice(6, 8)
      .map(({ callId }) => ({ output: expect.stringContaining(`id=${callId}=`) })),
  ]);
  expect([result.denials, result.warnings.filter((text) => !text.includes("broken"))]).toEqual([[], []]);
  expect(t.model.requests[0].raw).toContain("Reads a ticket");
  expect(t.model.requests[0].raw).not.toContain("The forbidden");
  for (const told of ["title-of-12", "is unlucky", "the-tracker-is-down", "the-chart", png(10).toString("base64")])
    expect(t.lastRequest().raw).toContain(told);

  const grep = t.lastRequest().tools.find((name) => /tools.grep$/.test(name)) ?? "grep";
  const second = await t.turn(session, [call(grep), call("forbidden"), DONE]);
  expect(second.of("tool_result")[0]).toMatchObject({ tool: "grep", output: expect.stringContaining("own-grep") });
  expect(seen).toEqual([12]);

  t.model.play([call("wait"), DONE]);
  const turn = session.send("Wait.");
  const signal = await waiting.promise;
  expect(signal.aborted).toBe(false);
  await turn.interrupt();
  expect([signal.aborted, (await collect(turn)).result.status]).toEqual([true, "interrupted"]);
}

async function callsServers(t, { session, remote, everything }) {
  const { of } = await t.turn(session, [
    call("mcp__local__launch"),
    call("mcp__remote__whoami"),
    call("mcp__local__mark", { path: `${t.cwd}/marked` }),
    DONE,
  ]);
  everything.push(commandLines());
  expect(everything.at(-1)).toContain(PROBE_SERVER);
  await session.close();

  expect(of("tool_result")).toMatchObject([
    { tool: "mcp__local__launch", isError: false },
    // An agent may mask the header itself, before reins sees it.
    {
      tool: "mcp__remote__whoami",
      isError: false,
      output: expect.stringMatching(/remote knows (Bearer \[secret]|\*{6})/),
    },
    { tool: "mcp__local__mark", isError: true },
  ]);
  const launched = JSON.parse(Buffer.from(/launched (\w+)/.exec(of("tool_result")[0].output)[1], "hex").toString());
  expect(launched).toEqual({ args: [literal], cwd: t.cwd, token: stdioToken, plain: literal });
  expect(remote.heard).toMatchObject([{ authorization: `Bearer ${httpToken}`, "x-plain": literal }]);
  expect(readdirSync(t.cwd)).toEqual([".git"]);
  expect(everything.filter((text) => text.startsWith('{"type":"warning"'))).toEqual([
    expect.stringMatching(/MCP server.*broken/s),
  ]);
  expect(everything.filter((text) => text.includes(stdioToken) || text.includes(httpToken))).toEqual([]);
  const stored = readdirSync(t.home, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && readFileSync(`${entry.parentPath}/${entry.name}`).includes(stdioToken),
  );
  expect(stored).toEqual([]);
}

export const tools = {
  "runs in-process tools, also read-only, and never with wrong arguments": (t, shared) =>
    t.shows("tools", {
      proof: () => runsTools(t, shared),
      refusal: isUnsupported(() => t.start({ tools: [tool("count", () => 42)] })),
    }),

  "calls a stdio and an HTTP MCP server, keeps their tokens secret, and reports one that fails": (t, shared) =>
    t.shows("mcpServers", {
      proof: () => callsServers(t, shared),
      refusal: isUnsupported(() => t.start({ mcpServers: { local: { command: "true" } } })),
    }),
};
