import type { ServerTable } from "../../driver/contract.ts";
import type { JsonObject } from "../../support/json.ts";

/** Text that survives one expansion of `${NAME}`. There is no escape (seen in 2.1.358), so an unset name's default stands in. */
export function unexpanded(text: string): string {
  return text.split("${").join(`\${REINS_NEVER_SET:-$}{`);
}

/** The servers for `mcp_set_servers`, which also replaces the tunnelled ones. Only headers are expanded. */
export function serverSet(servers: ServerTable, tunnelled: readonly string[]): JsonObject {
  const literal = Object.entries(servers).map(([name, server]) => {
    if (server.type === "stdio") return [name, server];
    const headers = Object.entries(server.headers).map(([key, value]) => [key, unexpanded(value)]);
    return [name, { ...server, headers: Object.fromEntries(headers) }];
  });
  return Object.fromEntries([...literal, ...tunnelled.map((name) => [name, { type: "sdk", name }])]);
}
