import { readdirSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import * as z from "zod";
import { deferred } from "../../../src/support/waiting.ts";
import { defineTool } from "../../../src/index.ts";
import { listenOnLoopback } from "../../../src/wire/loopback.ts";
import { McpToolServer } from "../../../src/wire/mcp-server.ts";
import { collect, failureOf } from "../../support/bench.ts";
import { png } from "../../support/images.ts";
import { commandLines } from "../../support/processes.ts";

const DONE = { text: "Done." };
const call = (name, input = {}) => ({ tool: { name, input } });
const tool = (name, run, more = {}) => ({ name, description: `The ${name}`, input: { type: "object" }, run, ...more });

/** An HTTP MCP server with one tool, `whoami`, which answers with the headers that it got. */
async function httpServer() {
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
  onTestFinished(server.close);
  return { url: `${server.url}/mcp`, heard };
}

export const tools = {
  async "runs in-process tools, also read-only and after a resume, and never with wrong arguments"(t) {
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
      tool("broken", () => Promise.reject(new Error("the-tracker-is-down"))),
      tool("chart", () => [
        { type: "text", text: "the-chart" },
        { type: "image", data: png(10) },
      ]),
      tool("wait", (_, { signal }) => new Promise(() => waiting.resolve(signal))),
      tool("forbidden", () => seen.push("forbidden")),
    ];
    const permissions = { mode: "read-only", deny: ["mcp__reins__forbidden"] };
    if (!t.can("tools")) return expect((await failureOf(t.start({ tools: given }))).code).toBe("unsupported");
    const session = await t.start({ tools: given, permissions });
    const { of, result } = await t.turn(session, [
      call("ticket", { id: 12 }),
      call("ticket", { id: "twelve" }),
      call("ticket", { id: 13 }),
      call("broken"),
      call("count"),
      call("chart"),
      DONE,
    ]);
    expect(seen).toEqual([12]);
    expect(of("tool_call")[0]).toMatchObject({ tool: "ticket", input: { id: 12 }, inProcess: true });
    expect(of("tool_result")).toMatchObject([
      { tool: "ticket", isError: false, output: expect.stringContaining("title-of-12") },
      { tool: "ticket", isError: true },
      { tool: "ticket", isError: true },
      { tool: "broken", isError: true },
      { tool: "count", isError: false, output: expect.stringContaining("42") },
      { tool: "chart", isError: false },
    ]);
    expect(result).toMatchObject({ denials: [], warnings: [] });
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
    await session.close();

    const resumed = await t.start({
      resume: session.id,
      permissions,
      tools: [ticket, tool("fresh", () => "is-fresh")],
    });
    const third = await t.turn(resumed, [{ calls: [call("ticket", { id: 14 }), call("fresh")] }, DONE]);
    expect(
      third
        .of("tool_result")
        .map(({ tool, isError }) => `${tool} ${isError}`)
        .sort(),
    ).toEqual(["fresh false", "ticket false"]);
    expect([t.modelSaw("title-of-14"), t.modelSaw("is-fresh")]).toEqual([true, true]);
  },

  async "calls a stdio and an HTTP MCP server, keeps their tokens secret, and reports one that fails"(t) {
    const remote = await httpServer();
    const [stdioToken, httpToken] = ["stdio-token-6f1d2e", "http-token-9a57c3"];
    // Each agent would expand one of these, or run it.
    const literal = `!touch ran \${HOME} $HOME {env:HOME} "q" \\n $$`;
    const mcpServers = {
      local: {
        command: process.execPath,
        args: [t.probeServer, literal],
        env: { PROBE_TOKEN: stdioToken, PLAIN: literal },
      },
      remote: { url: remote.url, headers: { Authorization: `Bearer ${httpToken}`, "X-Plain": literal } },
      broken: { command: process.execPath, args: ["--eval", "process.exit(1)"] },
    };
    if (!t.can("mcpServers")) return expect((await failureOf(t.start({ mcpServers }))).code).toBe("unsupported");
    const everything = [];
    const record = (value) => void everything.push(JSON.stringify(value));
    const permissions = { mode: "read-only", allow: ["mcp__local__launch", "mcp__remote"] };
    const session = await t.start({ mcpServers, permissions, onEvent: record, onFrame: record });
    const { of, result } = await t.turn(session, [
      call("mcp__local__launch"),
      call("mcp__remote__whoami"),
      call("mcp__local__mark", { path: `${t.cwd}/marked` }),
      DONE,
    ]);
    record(commandLines());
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
    expect(result.warnings).toEqual([expect.stringMatching(/MCP server.*broken/s)]);
    expect(everything.filter((text) => text.includes(stdioToken) || text.includes(httpToken))).toEqual([]);
    const stored = readdirSync(t.home, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && readFileSync(`${entry.parentPath}/${entry.name}`).includes(stdioToken),
    );
    expect(stored).toEqual([]);
  },
};
