import { spawn } from "node:child_process";
import type { FamilyMark } from "./family.ts";
import { shippedFile } from "./shipped-file.ts";

// A shell costs a fraction of a Node process to keep waiting. It keeps the latest mark until an empty line
// dismisses it. Any death of the host closes the pipe instead, so no signal handler is needed.
const SCRIPT = `trap '' INT TERM HUP; while read -r line; do [ "$line" ] || exit; mark=$line; done; exec "$@" "$mark"`;

/** A process that outlives the host, and cleans up after a session that was never closed. */
export interface Guard {
  readonly pid: number | undefined;
  watch(mark: FamilyMark): void;
  dismiss(): Promise<void>;
}

export function startGuard(privateFolder: string): Guard {
  const reaper = [process.execPath, shippedFile("./reaper", import.meta.url), privateFolder];
  const shell = spawn("/bin/sh", ["-c", SCRIPT, "reins-guard", ...reaper], {
    cwd: "/",
    detached: true,
    // Inside an editor, process.execPath is Electron.
    env: { ELECTRON_RUN_AS_NODE: "1" },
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
