import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { startSession } from "../../src/index.ts";
import { deferred } from "../../src/support/waiting.ts";
import { serveTools, toolServers } from "../../src/tools/over-mcp.ts";
import { Toolbox } from "../../src/tools/toolbox.ts";
import { openEndpoint } from "../../src/wire/endpoint.ts";
import { failureOf } from "../support/bench.ts";
import { png } from "../support/images.ts";
import { oddOptions, oddSession } from "../support/odd-agent.ts";

const tool = (name, run = () => "ran", more = {}) => ({ name, description: name, input: {}, run, ...more });
const text = (words) => [{ type: "text", text: words }];
const IMAGE = { type: "image", mimeType: "image/png", data: png(1).toString("base64") };

test.each([
  ["words", text("words")],
  [undefined, text("Done.")],
  [[], text("[]")],
  [{ type: "text", rows: [1] }, text('{"type":"text","rows":[1]}')],
  [{ type: "image", width: 3 }, text('{"type":"image","width":3}')],
  [{ type: "image", data: IMAGE.data }, [IMAGE]],
  [
    [...text("a"), { type: "image", data: png(1) }],
    [...text("a"), IMAGE],
  ],
])("a tool's result becomes content (%#)", async (value, content) => {
  const toolbox = new Toolbox([tool("t", () => value)], {});
  expect(await toolbox.run("t", undefined, new AbortController().signal)).toEqual({ content, isError: false });
});

test("every problem with the tools is reported before anything starts", async () => {
  const tools = [
    tool("two words"),
    tool("Read"),
    tool("a_b"),
    tool("a-b"),
    tool("list", undefined, { input: { type: "array" } }),
    tool("n".repeat(60)),
    { name: "x", description: "", input: {}, handler() {} },
    null,
  ];
  const { code, message } = await failureOf(startSession(oddOptions({ tools })));
  expect(code).toBe("invalid_options");
  expect(message.split("\n").slice(1)).toEqual(
    [
      /tools\[0\]\.name: must begin with a letter/,
      /tools\[1\]\.name: is the name of a built-in tool/,
      /tools\[3\]\.name: "a-b" is given twice/,
      /tools\[4\]\.input: must describe an object/,
      /tools\[5\]\.name: is too long/,
      /tools\[6\]\.run: must be a function/,
      /tools\[6\]: "handler" is not a known key/,
      /tools\[7\]: expected object/,
    ].map((problem) => expect.stringMatching(problem)),
  );
});

test("the official MCP client lists the tools, calls two at once, and cancels one", async () => {
  const [met, waiting] = [deferred(), deferred()];
  const toolbox = new Toolbox(
    [
      tool("first", () => met.promise),
      tool("second", () => met.resolve("met")),
      tool("wait", (_, { signal }) => new Promise(() => waiting.resolve(signal))),
      tool("elsewhere", undefined, { server: "other" }),
    ],
    {},
  );
  const servers = await serveTools(toolbox.offers, {
    calls: { callTool: (...call) => toolbox.run(...call) },
    process: {
      async serve(handler) {
        const endpoint = await openEndpoint(handler);
        onTestFinished(endpoint.close);
        return endpoint;
      },
    },
  });
  const client = new Client({ name: "test", version: "1" });
  const { url, headers } = servers.reins;
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["first", "second", "wait"]);
  const [first] = await Promise.all([client.callTool({ name: "first" }), client.callTool({ name: "second" })]);
  expect(first.content).toEqual(text("met"));
  expect((await failureOf(client.callTool({ name: "elsewhere" }))).code).toBe(-32602);
  const abort = new AbortController();
  const cancelled = failureOf(client.callTool({ name: "wait" }, { signal: abort.signal }));
  const signal = await waiting.promise;
  abort.abort();
  await cancelled;
  await expect.poll(() => signal.aborted).toBe(true);
});

test("the protocol's version is the client's if that is known, and else the newest", async () => {
  const server = toolServers(new Toolbox([tool("t")], {}).offers, {}).get("reins");
  const agreed = async (protocolVersion) =>
    (await server.answer({ id: 1, method: "initialize", params: { protocolVersion } })).result.protocolVersion;
  expect([await agreed("2024-11-05"), await agreed("2099-01-01")]).toEqual(["2024-11-05", "2025-11-25"]);
});

test("Claude Code's tunnel gets an error for an unknown server or method", async () => {
  const session = await oddSession({ tools: [tool("t", undefined, { server: "calc" })] });
  const reply = async (words) => JSON.parse((await session.send(`mcp ${words}`).result).text);
  expect(await reply("nowhere ping")).toMatchObject({ subtype: "error", error: "Unknown MCP server: nowhere" });
  expect((await reply("calc resources/list")).response.mcp_response.error.code).toBe(-32601);
  expect((await reply("calc ping")).response.mcp_response).toEqual({ jsonrpc: "2.0", id: 1, result: {} });
});
