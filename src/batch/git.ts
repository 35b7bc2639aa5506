import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { messageOf } from "../core/errors.ts";
import type { Environment } from "../process/environment.ts";

const MOST_KEPT_CHARACTERS = 200_000;
const TIMEOUT_MS = 30 * 60_000;
/** An agent may have changed the checkout's hooks, so none runs. Nor does anything stay behind in the background. */
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];
/** A git hook that runs reins passes these on, and they outrank the directory. */
const PLACING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

export class GitError extends Error {}

export type Git = (cwd: string, ...args: string[]) => Promise<string>;

async function beginningOf(stream: Readable): Promise<string> {
  let text = "";
  for await (const chunk of stream.setEncoding("utf8")) if (text.length <= MOST_KEPT_CHARACTERS) text += chunk;
  return text.length > MOST_KEPT_CHARACTERS
    ? `${text.slice(0, text.lastIndexOf("\n", MOST_KEPT_CHARACTERS) + 1)}…`
    : text;
}

/** Runs git to its end, also past Ctrl-C or the death of the host: cut short, it would leave its locks behind. */
export function gitWith(given: Environment): Git {
  const env = {
    ...Object.fromEntries(Object.entries(given).filter(([name]) => !PLACING.test(name))),
    GIT_TERMINAL_PROMPT: "0",
  };
  return async (cwd, ...args) => {
    const all = ["-C", cwd, ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
    const child = spawn("git", all, {
      env,
      detached: true,
      windowsHide: true,
      timeout: TIMEOUT_MS,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const [[code], output, errors] = await Promise.all([
      once(child, "close"),
      beginningOf(child.stdout),
      beginningOf(child.stderr),
    ]).catch((error: unknown) => Promise.reject(new GitError(`git could not be started: ${messageOf(error)}`)));
    if (code === 0) return output.replace(/\n$/, "");
    throw new GitError(
      `git ${args.find((word) => /^[a-z-]+$/.test(word) && word !== "-c")} failed: ${errors.trim().slice(-2000)}`,
    );
  };
}
