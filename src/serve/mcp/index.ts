import { realpathSync } from "node:fs";
import type { SessionOptions } from "../../index.ts";
import { label } from "../../support/json.ts";
import { McpToolServer } from "../../wire/mcp-server.ts";
import { RequestError } from "../../wire/pending.ts";
import { INVALID_PARAMS } from "../../wire/rpc.ts";
import { Channel, type Stdio } from "../kit/stdio.ts";
import { Delegates } from "./delegates.ts";
import { levelsLeft } from "./depth.ts";
import { describeTool, toolResult } from "./tool.ts";

/** Offers the tool `delegate` to one MCP client. Resolves once the client has left and every delegate has stopped. */
export async function serveMcp(options: SessionOptions, stdio: Stdio, { maxDepth = 1 } = {}): Promise<void> {
  const cwd = realpathSync(options.cwd ?? ".");
  const delegates = new Delegates({ ...options, cwd }, levelsLeft(maxDepth), stdio.reword);
  const tool = describeTool(options, cwd);
  const server = new McpToolServer("reins", {
    list: [tool],
    async call(params, signal, progress) {
      if (params.name !== tool.name) throw new RequestError(`Unknown tool: ${label(params.name)}`, INVALID_PARAMS);
      return toolResult(await delegates.run(params.arguments ?? {}, signal, progress), cwd);
    },
  });
  const channel = new Channel(stdio);
  const open = new Set<Promise<void>>();
  await channel.read((frame) => {
    const serving = server.serve(frame, channel.send, channel.ended).finally(() => open.delete(serving));
    open.add(serving);
  });
  await Promise.all(open);
}
