import type { JsonObject } from "../../core/json.ts";
import type { ServerTable } from "../../core/mcp.ts";

/** Claude Code expands `${NAME}` in a header once, and has no escape (seen in 2.1.358). An unset name's default stands in. */
const LITERAL_OPENING = `\${REINS_NEVER_SET:-$}{`;

/** The servers for `mcp_set_servers`, which also replaces the tunnelled ones. `--mcp-config` would expand every value. */
export function serverSet(servers: ServerTable, tunnelled: readonly string[]): JsonObject {
  const literal = Object.entries(servers).map(([name, server]) => {
    if (server.type === "stdio") return [name, server];
    const headers = Object.entries(server.headers).map(([key, value]) => [
      key,
      value.split("${").join(LITERAL_OPENING),
    ]);
    return [name, { ...server, headers: Object.fromEntries(headers) }];
  });
  return Object.fromEntries([...literal, ...tunnelled.map((name) => [name, { type: "sdk", name }])]);
}
