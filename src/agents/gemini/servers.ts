import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { DriverOptions } from "../../driver/driver.ts";
import { problemsError, ReinsError } from "../../core/errors.ts";
import type { Host } from "../../driver/host.ts";
import { parseObject, strings } from "../../support/json.ts";
import { shippedFile } from "../../process/shipped-file.ts";
import type { Profile } from "../acp/profile.ts";
import type { Orders, OrdersVariable } from "./preload.ts";

const VARIABLE: OrdersVariable = "REINS_GEMINI_SERVERS";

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
  if (problems.length > 0) throw problemsError("unsupported", problems);
}

/** What makes Gemini CLI start the session's own servers, whatever the folder's trust. Without any, it is left alone. */
export async function prepareServers(
  options: DriverOptions,
  host: Host,
): Promise<{ env: Record<string, string> } & Pick<Profile, "literal" | "startedServers">> {
  const names = ownServers(options);
  if (names.length === 0) return { env: {} };
  refuseDroppedVariables(options);
  const orders: Orders = { names, reportPath: await host.privateFile("servers.json", "") };
  const preload = pathToFileURL(shippedFile("preload", import.meta.url)).href;
  return {
    env: {
      NODE_OPTIONS: `${options.env.NODE_OPTIONS ?? ""} --import=${preload}`.trim(),
      [VARIABLE]: JSON.stringify(orders),
    },
    // It expands variables in `env` and headers, though not in arguments or addresses (seen in 0.72.0).
    literal: (value) => value.replaceAll("$", "\\$"),
    startedServers() {
      const report = host.observe("started servers", () => parseObject(readFileSync(orders.reportPath, "utf8")));
      if (report !== undefined) return strings(report.started);
      throw new ReinsError(
        "unsupported",
        'This Gemini CLI did not load the module that starts "tools" and "mcpServers". Use its npm package, in the version that reins was tested with, and let NODE_OPTIONS reach it.',
      );
    },
  };
}
