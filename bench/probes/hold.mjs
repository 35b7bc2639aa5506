// Opens many sessions, or runs many turns on one. Prints the memory that stays, and the time, for each.
import { startSession } from "../../dist/index.js";
import { here, timed } from "../method.mjs";

const [what, count] = [process.argv[2], Number(process.argv[3])];
const open = (name) => startSession({ agent: "claude", binary: here(`probes/${name}`) });
const used = (kind) => {
  globalThis.gc();
  return process.memoryUsage()[kind];
};
const print = (bytes, ms, closeMs) =>
  process.stdout.write(
    `${JSON.stringify({ kilobytes: bytes / 1024 / count, ms: ms / count, closeMs: closeMs / count })}\n`,
  );

if (what === "sessions") {
  await (await open("idle-agent.sh")).close();
  const [sessions, before] = [[], used("rss")];
  const ms = await timed(async () => {
    while (sessions.length < count) sessions.push(await open("idle-agent.sh"));
  });
  print(used("rss") - before, ms, await timed(() => Promise.all(sessions.map((one) => one.close()))));
} else {
  const session = await open("flood-agent.mjs");
  const turns = async (left) => {
    while (left-- > 0) for await (const _ of session.send("5 20"));
  };
  await turns(1000);
  const before = used("heapUsed");
  const ms = await timed(() => turns(count));
  print(used("heapUsed") - before, ms);
  await session.close();
}
