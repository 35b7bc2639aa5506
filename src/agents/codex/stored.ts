import { join } from "node:path";
import type { StoredPlace, StoredSettings } from "../../driver/contract.ts";

const folder = ({ env, home }: StoredPlace): string => env.CODEX_HOME || join(home, ".codex");
const unlessEmpty = (table: object): object | undefined => (Object.keys(table).length > 0 ? table : undefined);

export const stored: StoredSettings = {
  mcpFiles: (place) => [join(folder(place), "config.toml")],
  mcpKey: "mcp_servers",
  toEntry: (server) =>
    server.type === "stdio"
      ? { command: server.command, args: server.args, env: unlessEmpty(server.env) }
      : { url: server.url, bearer_token_env_var: server.bearerTokenEnvVar, http_headers: unlessEmpty(server.headers) },
  fromEntry: (entry) => ({ ...entry, headers: entry.http_headers, bearerTokenEnvVar: entry.bearer_token_env_var }),
  skillsFolder: (place) => join(folder(place), "skills"),
};
