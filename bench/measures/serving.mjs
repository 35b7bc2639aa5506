// What clients cost a server of reins/http. The server has a process of its own, and they reach it over loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { here } from "../method.mjs";

async function withServer(args, work) {
  const probe = ["--expose-gc", here("probes/http-server.mjs"), ...args.map(String)];
  const server = spawn(process.execPath, probe, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const read = async () => JSON.parse((await lines.next()).value);
  const port = await read();
  /** Resolves with a response that nobody reads yet. */
  async function post(id) {
    const sent = request({ host: "127.0.0.1", port, method: "POST", headers: { "content-type": "application/json" } });
    sent.end(JSON.stringify({ threadId: id, runId: id, messages: [{ id, role: "user", content: "Go." }] }));
    return (await once(sent, "response"))[0];
  }
  try {
    return await work(post, read);
  } finally {
    server.stdin.end();
    await once(server, "exit");
  }
}

export async function serving(report) {
  for (const count of [200, 2000])
    await withServer(["streams", count], async (post, growth) => {
      const stream = async (_, index) => {
        const events = await text(await post(`${index}`));
        assert.equal(events.match(/(?<="delta":")[^"]*/g).join(""), "word ".repeat(200));
        assert.match(events, /"outcome":\{"type":"success"\}/);
      };
      await Promise.all(Array.from({ length: count }, stream));
      const { rss, cpuMs } = await growth();
      report(`${count} streams at once: resident memory for each`, rss / count, "MB", 0.5);
      report("  the server's CPU for each, with its session and 100 deltas", cpuMs / count, "ms");
    });

  for (const megabytes of [100, 1000]) {
    const floor = await flooded(0, megabytes);
    report(`a run of ${megabytes} MB with no client: growth of heap and buffers`, floor.kept, "MB");
    report("  growth of resident memory", floor.rss, "MB");
    const { kept } = await flooded(200, megabytes);
    report("  each of 200 clients that never read, above that heap", (kept - floor.kept) / 200, "MB", 0.5);
  }
}

/** The server's growth under one run of large tool results. The client that starts the run hangs up. */
function flooded(stalledClients, megabytes) {
  return withServer(["flood", 1, megabytes], async (post, growth) => {
    const [first, ...stalled] = await Promise.all(Array.from({ length: stalledClients + 1 }, () => post("run")));
    first.destroy();
    const grown = await growth();
    for (const response of stalled) response.destroy();
    return grown;
  });
}
