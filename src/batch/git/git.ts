import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Environment, withVariables } from "../../process/environment.ts";
import { messageOf } from "../../support/errors.ts";

const TIMEOUT_MS = 30 * 60_000;
/** Nothing stays behind in the background. */
const SETTINGS = ["core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false"];
/** A git hook that runs reins passes these on, and they outrank the directory. */
const PLACING = `DIR WORK_TREE IMPLICIT_WORK_TREE INDEX_FILE COMMON_DIR PREFIX OBJECT_DIRECTORY ALTERNATE_OBJECT_DIRECTORIES
  QUARANTINE_PATH NAMESPACE SHALLOW_FILE GRAFT_FILE REPLACE_REF_BASE CONFIG`;

/** Changes to an environment, after which git works on the repository of its directory. */
export const UNPLACED: Readonly<Record<string, undefined>> = Object.fromEntries(
  PLACING.split(/\s+/).map((name) => [`GIT_${name}`, undefined]),
);

/** Keeps git from finding the user's repository above a job's folder. */
export const ceilingAt = (folder: string): Environment => ({ GIT_CEILING_DIRECTORIES: dirname(folder) });

export class GitError extends Error {}

interface Call<Value> {
  input?: string | Buffer;
  /** Runs the repository's hooks. They are off otherwise, since an agent may have changed them. */
  withHooks?: boolean;
  read(output: Readable): Promise<Value>;
}

/** git in one folder. A command runs to its end, also past Ctrl-C or the host's death: cut short, it would leave its locks. */
export class Git {
  readonly folder: string;
  readonly #env: Environment;

  constructor(folder: string, env: Environment) {
    this.folder = folder;
    this.#env = withVariables(env, { ...UNPLACED, GIT_TERMINAL_PROMPT: "0", GIT_DEFAULT_REF_FORMAT: "files" });
  }

  /** git for the repository whose top is this folder. */
  at(folder: string): Git {
    return new Git(folder, { ...this.#env, ...ceilingAt(folder) });
  }

  async run(...args: string[]): Promise<string> {
    return (await this.call(args, { read: text })).replace(/\n$/, "");
  }

  /** For a command whose failure is an answer. */
  ask(...args: string[]): Promise<string | undefined> {
    return this.run(...args).catch((error: GitError) => (error.cause ? Promise.reject(error) : undefined));
  }

  async holds(...args: string[]): Promise<boolean> {
    return (await this.ask(...args)) !== undefined;
  }

  commitOf(name: string): Promise<string | undefined> {
    return this.ask("rev-parse", "--quiet", "--verify", "--end-of-options", `${name}^{commit}`);
  }

  /** The entries of a listing made with `-z`. They have one character for each byte, since a name need not be UTF-8. */
  async entries(...args: string[]): Promise<string[]> {
    const listing = await this.call(args, { read: (output) => text(output.setEncoding("latin1")) });
    return listing.split("\0").slice(0, -1);
  }

  async call<Value>(args: string[], how: Call<Value>, tries = 3): Promise<Value> {
    const settings = how.withHooks ? SETTINGS : [...SETTINGS, "core.hooksPath=/dev/null"];
    const all = ["-C", this.folder, ...settings.flatMap((setting) => ["-c", setting]), ...args];
    const child = spawn("git", all, { env: this.#env, detached: true, windowsHide: true, timeout: TIMEOUT_MS });
    child.stdin.on("error", () => {}).end(how.input);
    const closed = once(child, "close").catch((cause: unknown) =>
      Promise.reject(new GitError(`git could not be started: ${messageOf(cause)}`, { cause })),
    );
    const [[code, signal], output, errors] = await Promise.all([closed, how.read(child.stdout), text(child.stderr)]);
    if (code === 0) return output;
    // Ctrl-C reaches a new process until it has left this one's group, which is before git begins.
    if (/^SIG(INT|TERM|HUP)$/.test(signal) && !child.killed && tries > 1) return this.call(args, how, tries - 1);
    const command = `git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))}`;
    if (signal) throw new GitError(`${command} was ended by ${signal}.`, { cause: signal });
    throw new GitError(`${command} failed: ${errors.trim().slice(-2000)}`);
  }
}

/** The inverse of {@link Git.entries}, for a path. */
export const bytesOf = (entry: string): Buffer => Buffer.from(entry, "latin1");
