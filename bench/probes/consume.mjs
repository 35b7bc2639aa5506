// Reads a flood in one of five ways. Prints the CPU time of that, or with a stall, how much memory grew during it.
import { spawn } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { here } from "../method.mjs";

const [contender, count, bytes, stallMs] = process.argv.slice(2);
const [binary, prompt] = [here("probes/flood-agent.mjs"), `${count} ${bytes}`];

async function* parsed(stream) {
  let pending = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

// Each loads its code, and gives a function that begins the flood.
const contenders = {
  floor: async () => () => {
    const agent = spawn(binary);
    agent.stdin.end(`${JSON.stringify({ type: "user", message: { content: prompt } })}\n`);
    return parsed(agent.stdout);
  },
  async sdk() {
    const { query } = await import("@anthropic-ai/claude-agent-sdk");
    return () => query({ prompt, options: { pathToClaudeCodeExecutable: binary, includePartialMessages: true } });
  },
  async reins() {
    const { startSession } = await import("../../dist/index.js");
    const session = await startSession({ agent: "claude", binary, env: { ANTHROPIC_API_KEY: "a-secret-to-look-for" } });
    return () => session.send(prompt);
  },
  // The turn runs on at full speed behind this one.
  async reader() {
    const send = await contenders.reins();
    return () => send().events();
  },
  // The floor for that reader: the flood is parsed at full speed behind it too, and nothing is kept.
  async drained() {
    const begin = await contenders.floor();
    const drain = async (frames) => {
      for await (const _ of frames);
    };
    return () => {
      void drain(begin());
      return [{}];
    };
  },
};

const begin = await contenders[contender]();
const [cpu, memory] = [process.cpuUsage(), process.memoryUsage.rss()];
let deltas = 0;
for await (const { type } of begin()) {
  if (type === "text_delta" || type === "stream_event") deltas++;
  if (!stallMs) continue;
  await delay(Number(stallMs));
  process.stdout.write(`${(process.memoryUsage.rss() - memory) / 2 ** 20}\n`);
  process.exit();
}
if (deltas < count) throw new Error(`Only ${deltas} of ${count} deltas arrived`);
const { user, system } = process.cpuUsage(cpu);
process.stdout.write(`${(user + system) / 1000}\n`);
process.exit();
