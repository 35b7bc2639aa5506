import { homedir } from "node:os";
import { join } from "node:path";
import { ReinsError } from "../../core/errors.ts";
import { refuseIfOffline } from "../../driver/offline.ts";
import type { Launch } from "../../process/child.ts";
import { buildEnvironment, searchPathOf } from "../../process/environment.ts";
import { findBinary } from "../../process/find-binary.ts";
import { systemTable } from "../../process/process-table.ts";
import { startInTerminal, type TerminalChild, type TerminalSize } from "../../process/terminal.ts";
import { num } from "../../support/json.ts";
import { traits } from "../claude/traits.ts";
import { keysFor } from "./input-box.ts";
import { findStatus, readStatus } from "./status.ts";

export interface RelayedClaude extends TerminalChild {
  /** Submits a message, if Claude Code is idle: otherwise a dialog or a start screen could get the keys. Returns whether it did. */
  say(text: string): boolean;
}

/** Starts Claude Code for a person to use: with the host's environment, and with no gate. */
export async function startForPerson(
  { binary: program, ...launch }: Pick<Launch, "binary" | "args" | "cwd" | "onOutput">,
  size: TerminalSize,
): Promise<RelayedClaude> {
  const env = buildEnvironment({});
  const binary = findBinary(program, searchPathOf(env));
  if (binary === undefined)
    throw new ReinsError("binary_not_found", `Cannot find "${program}". Install Claude Code, or give --claude-bin.`);
  await refuseIfOffline({ ...traits, scripted: async () => (await import("./scripted.ts")).scripted }, env);
  const launchedAt = Date.now();
  const child = await startInTerminal({ ...launch, binary, env, onRemark: () => {} }, size);
  // The binary may be a script that starts Claude Code as its child.
  const isOurs = (pid: number): boolean => pid === child.pid || systemTable.get(pid)?.group === child.pid;
  let usedStatus: unknown;
  return {
    ...child,
    say(text) {
      const path = findStatus(
        env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), ".claude"),
        ({ pid, startedAt }) => isOurs(num(pid) ?? 0) && (num(startedAt) ?? 0) >= launchedAt,
      );
      const { status, statusUpdatedAt } = (path && readStatus(path)) || {};
      if (status === undefined || status === "busy" || status === "waiting") return false;
      // Until the status moves, the last message has not been taken up, and it may be about to open a dialog.
      if (statusUpdatedAt !== undefined && statusUpdatedAt === usedStatus) return false;
      usedStatus = statusUpdatedAt;
      child.write(keysFor(text));
      return true;
    },
  };
}
