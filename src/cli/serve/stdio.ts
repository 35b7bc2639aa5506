import { checkOptions, type PermissionMode, type SessionOptions } from "../../index.ts";
import type { Stdio } from "../../serve/kit/stdio.ts";
import { EXIT } from "../exit-codes.ts";
import { flaggedOptions, type SessionFlags } from "../input/flagged-options.ts";
import { inFlags } from "../input/in-flags.ts";
import { report } from "../report.ts";

/** Runs a server until its client leaves or a signal comes. A wrong flag fails before the first message is read. */
function serve(
  flags: SessionFlags,
  defaultMode: PermissionMode | undefined,
  server: (options: SessionOptions, stdio: Stdio) => Promise<void>,
): Promise<number> {
  return report({}, async ({ err }) => {
    const options = await flaggedOptions(flags, undefined, defaultMode);
    await checkOptions(options);
    const stop = new AbortController();
    // After a second signal, the process guard ends whatever is left.
    const onSignal = (): void => (stop.signal.aborted ? process.exit(EXIT.interrupted) : stop.abort());
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
    const log = (line: string): void => err.line(err.paint(line));
    if (process.stdin.isTTY) log("This command is for a program to start. It reads JSON-RPC on stdin until Ctrl-D.");
    await server(options, { input: process.stdin, output: process.stdout, signal: stop.signal, log, reword: inFlags });
    return EXIT.completed;
  });
}

export function acp(flags: SessionFlags & { clientMcp?: boolean }): Promise<number> {
  return serve(flags, undefined, async (...given) =>
    (await import("../../serve/acp/index.ts")).serveAcp(...given, flags),
  );
}

export function mcp(flags: SessionFlags & { maxDepth?: number }): Promise<number> {
  return serve(flags, "read-only", async (...given) =>
    (await import("../../serve/mcp/index.ts")).serveMcp(...given, flags),
  );
}
