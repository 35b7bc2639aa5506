import type { DriverOptions, Host } from "../../driver/contract.ts";
import type { JsonObject } from "../../support/json.ts";

// Copilot expands variables in a server's settings, has no escape for `$`, and takes an `env` value that is
// a variable's name for that variable (seen in 1.0.102). It does not expand a default, so text is given as one.
const unexpanded = (text: string): string => `\${REINS_NEVER_SET:-${text}}`;
const literal = (text: string): string => text.replaceAll("$", () => unexpanded("$"));

/** The session's MCP servers as Copilot takes them. */
export function serverSettings({ mcpServers, cwd }: DriverOptions, hide: Host["events"]["hide"]): JsonObject {
  const values = (table: Readonly<Record<string, string>>, prefix = ""): JsonObject => {
    // The host would not know a secret in this spelling.
    for (const value of Object.values(table)) if (value.includes("$")) hide(literal(value));
    return Object.fromEntries(Object.entries(table).map(([name, value]) => [name, prefix + literal(value)]));
  };
  const entries = Object.entries(mcpServers).map(([name, server]) => {
    const settings =
      server.type === "http"
        ? { url: literal(server.url), headers: values(server.headers) }
        : {
            command: literal(server.command),
            args: server.args.map(literal),
            env: values(server.env, unexpanded("")),
            cwd: literal(cwd),
          };
    return [name, { type: server.type, ...settings, tools: ["*"], disableToolCache: true }];
  });
  return Object.fromEntries(entries);
}
