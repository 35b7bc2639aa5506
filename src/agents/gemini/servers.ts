import { readFileSync } from "node:fs";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { parseObject, strings } from "../../support/json.ts";
import { refuse, say, unsupported } from "../../support/problems.ts";
import type { Profile } from "../acp/profile.ts";
import type { ServerOrders } from "./preload/servers.ts";

/** Gemini CLI drops these from a server's `env` in silence (seen in 0.72.0). */
const DROPPED = new Set(
  `NODE_OPTIONS NODE_CLI_FLAGS _FORCE_NODE_OPTIONS NODE_PATH ELECTRON_RUN_AS_NODE PYTHONPATH PYTHONSTARTUP RUBYOPT
  RUBYLIB PERL5OPT PERL5LIB PERL5DB LD_PRELOAD LD_AUDIT LD_DEBUG LD_PROFILE LD_LIBRARY_PATH DYLD_INSERT_LIBRARIES
  DYLD_FORCE_FLAT_NAMESPACE DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH BASH_ENV ENV CLASSPATH
  DYLD_FALLBACK_FRAMEWORK_PATH JAVA_TOOL_OPTIONS _JAVA_OPTIONS DOTNET_STARTUP_HOOKS CORECLR_PROFILER_PATH
  CORECLR_ENABLE_PROFILING`.split(/\s+/),
);

/** The names of the servers that the session brings, those of its in-process tools included. */
export function ownServers({ tools, mcpServers }: DriverOptions): string[] {
  return [...new Set([...Object.keys(mcpServers), ...tools.map(({ server }) => server)])];
}

function refuseDroppedVariables({ mcpServers }: DriverOptions): void {
  const problems = Object.entries(mcpServers).flatMap(([name, server]) =>
    Object.keys(server.type === "stdio" ? server.env : {})
      .filter((key) => DROPPED.has(key.toUpperCase()))
      .map((key) => `mcpServers.${name}.env: Gemini CLI gives no server ${key}. Set it in a script that starts it.`),
  );
  refuse(problems, "unsupported");
}

/** What makes Gemini CLI start the session's own servers, whatever the folder's trust. */
export async function prepareServers(
  options: DriverOptions,
  host: Host,
): Promise<{ orders?: ServerOrders } & Pick<Profile, "literal" | "startedServers">> {
  const names = ownServers(options);
  if (names.length === 0) return {};
  refuseDroppedVariables(options);
  const orders: ServerOrders = { names, reportPath: await host.process.privateFile("servers.json", "") };
  return {
    orders,
    // It expands variables in `env` and headers, though not in arguments or addresses (seen in 0.72.0).
    literal: (value) => value.replaceAll("$", "\\$"),
    startedServers() {
      const report = host.process.observe("started servers", () =>
        parseObject(readFileSync(orders.reportPath, "utf8")),
      );
      if (report !== undefined) return strings(report.started);
      throw unsupported(
        say`This Gemini CLI did not load the module that starts {tools} and {mcpServers}. Use its npm package, in the version that reins was tested with, and let NODE_OPTIONS reach it.`,
      );
    },
  };
}
