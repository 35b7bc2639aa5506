import { Follower } from "../../files/follow.ts";
import type { Watch } from "./watch.ts";

/** Claude Code gives a server 30 seconds. */
const CONNECT_MS = 32_000;
/** From the last word about a server until its tools are on offer. */
const SETTLE_MS = 200;

/**
 * Waits for MCP servers, and returns those that have failed or connected. The interactive Claude Code sends a
 * prompt without them if they are slow, and only its debug log tells when they are done (seen in 2.1.358).
 */
export async function awaitServers(
  names: readonly string[],
  logPath: string,
  watch: Watch,
): Promise<Map<string, "connected" | "failed">> {
  const states = new Map<string, "connected" | "failed">();
  let heardAt = performance.now();
  const log = new Follower(logPath, (line) => {
    const [, name = "", news = ""] = /^\S+ \[DEBUG\] MCP server "([^"]+)": (.*)/.exec(line) ?? [];
    if (!names.includes(name) || states.get(name) === "failed") return;
    heardAt = performance.now();
    if (news.startsWith("Successfully connected")) states.set(name, "connected");
    if (news.startsWith("Connection failed")) states.set(name, "failed");
  });
  await watch.within(CONNECT_MS, () => {
    log.read();
    return states.size === names.length && performance.now() - heardAt > SETTLE_MS;
  });
  return states;
}
