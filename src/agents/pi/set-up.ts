import type { DriverOptions } from "../../driver/contract.ts";
import { serverNameTaken } from "../../driver/kit/failures.ts";
import type { SetUp } from "./extension.ts";
import { mcpSpelling } from "./tools.ts";

/** Pi expands `$NAME` in these values, and runs one that begins with `!`. */
function literal(values: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replace(/\$|^!/g, "$$$&")]));
}

/** What the extension needs to know of the session. `stored` names the MCP servers in Pi's own files. */
export function setUpFor(options: DriverOptions, stored: readonly string[]): SetUp {
  const servers = Object.entries(options.mcpServers).map(([name, server]) => {
    if (stored.some((other) => mcpSpelling(other) === mcpSpelling(name))) throw serverNameTaken(name);
    const values = server.type === "stdio" ? { env: literal(server.env) } : { headers: literal(server.headers) };
    // Otherwise its tools hide behind a script, and the first prompt does not wait for them.
    return [name, { ...server, ...values, exposure: "direct" }];
  });
  return {
    // The caller's own arguments may choose the tools, and are then left to do so.
    restoreTools: options.history !== undefined && options.args.length === 0,
    capped: options.capped,
    tools: options.tools,
    servers: Object.fromEntries(servers),
  };
}
