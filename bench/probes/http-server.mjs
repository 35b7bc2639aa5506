// Serves the fake agent. Once `count` turns have said everything, it prints how much it has grown, and lets them end.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createHandler, nodeListener } from "../../dist/serve/http/index.js";

const [what, count, megabytes] = [process.argv[2], Number(process.argv[3]), Number(process.argv[4])];
const script =
  what === "streams"
    ? [{ text: "word ".repeat(200), delayMs: 50 }]
    : [{ shell: "true", result: { output: "x".repeat(100_000) }, times: megabytes * 10 }, { text: "End." }];
const print = (value) => process.stdout.write(`${JSON.stringify(value)}\n`);
function used() {
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  return { rss, kept: heapUsed + external, cpu: process.cpuUsage() };
}

const state = mkdtempSync(join(tmpdir(), "reins-bench-"));
const held = [];
let before;
const turnEnd = () =>
  new Promise((resolve) => {
    if (held.push(resolve) < count) return;
    const { user, system } = process.cpuUsage(before.cpu);
    const { rss, kept } = used();
    print({ rss: (rss - before.rss) / 2 ** 20, kept: (kept - before.kept) / 2 ** 20, cpuMs: (user + system) / 1000 });
    for (const release of held) release();
  });
const common = { agent: "fake", cwd: state, permissions: { mode: "allow-all" } };
let options = { ...common, native: { script: [{ shell: "true" }, { text: "Warm." }] } };
const handler = createHandler({ authorize: () => ({ owner: "bench", options }), state, maxSessions: count + 1 });

const body = JSON.stringify({ threadId: "warm", runId: "warm", messages: [{ id: "1", role: "user", content: "Go." }] });
const headers = { "content-type": "application/json" };
await (await handler.fetch(new Request("http://localhost/", { method: "POST", headers, body }))).text();
options = { ...common, native: { script }, hooks: { turnEnd } };

const server = createServer(nodeListener(handler));
await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
before = used();
print(server.address().port);
await once(process.stdin.resume(), "end");
await handler.close();
server.close().closeAllConnections();
rmSync(state, { recursive: true });
