import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";
import { promisify } from "node:util";

/** Commands may have left read-only folders in it, as Go does, or paths too long for Node to remove. */
export async function removeFolder(folder: string): Promise<void> {
  try {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (process.platform === "win32") throw error;
    const line = 'chmod -R u+rwx "$0"; rm -rf "$0"';
    await promisify(execFile)("/bin/sh", ["-c", line, folder], { cwd: "/", env: {} });
  }
}
