import { spawn } from "node:child_process";
import reaper from "#embedded/reaper";
import type { FamilyMark } from "./family.ts";
import { AS_NODE, nodeProgram } from "./own-runtime.ts";

// A shell costs a fraction of a Node process to keep waiting. It keeps the latest mark until an empty line
// dismisses it. Any death of the host closes the pipe instead, so no signal handler is needed.
const SCRIPT = `trap '' INT TERM HUP; while read -r line; do [ "$line" ] || exit; mark=$line; done; exec "$1" --input-type=module --eval "$REAPER" "$2" "$mark"`;

/** A process that outlives the host, and cleans up after a session that was never closed. */
export interface Guard {
  readonly pid: number | undefined;
  watch(mark: FamilyMark): void;
  dismiss(): Promise<void>;
}

export function startGuard(privateFolder: string): Guard {
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "reins-guard", nodeProgram(), privateFolder], {
    cwd: "/",
    detached: true,
    // The program travels as text, so it needs no file that a bundle lacks or an update removes.
    env: { ...AS_NODE, REAPER: reaper },
    stdio: ["pipe", "ignore", "ignore"],
  });
  const gone = new Promise<void>((resolve) => shell.once("exit", () => resolve()).once("error", () => resolve()));
  shell.stdin.on("error", () => {});
  return {
    pid: shell.pid,
    watch: (mark) => void shell.stdin.write(`${JSON.stringify(mark)}\n`),
    dismiss() {
      shell.stdin.end("\n");
      return gone;
    },
  };
}
