import { statSync } from "node:fs";
import { CommanderError } from "@commander-js/extra-typings";
import { ReinsError } from "../../index.ts";
import { openOutputs } from "../terminal/output.ts";
import { errorLine } from "../terminal/wording.ts";
import { readCommandLine } from "./flags.ts";

/** Runs `reins pty`, which has the flags and the exit codes of claude-pty-wrapper. */
export async function pty(args: readonly string[]): Promise<number> {
  const outputs = openOutputs(undefined);
  try {
    const line = readCommandLine(args);
    const { print, sessionJsonl, cwd = process.cwd(), claudeBin = process.env.CLAUDE_BIN || "claude" } = line.flags;
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new ReinsError("invalid_options", `--cwd: "${cwd}" is not a directory.`);
    const place = { cwd, binary: claudeBin };
    if (print || sessionJsonl) return await (await import("./print.ts")).printTurns(line, place, outputs);
    return await (await import("./relay.ts")).relay(line, place);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    if (!(error instanceof ReinsError)) throw error;
    outputs.err.line(
      errorLine(error, outputs.err, { binary: "--claude-bin", cwd: "--cwd", resume: "--resume", model: "--model" }),
    );
    return error.code === "timeout" ? 2 : 1;
  }
}
