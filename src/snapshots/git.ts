// A file's name is bytes, and need not be UTF-8. So in this folder a `Name` holds one character for each byte.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type BigIntStats, lstatSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { ReinsError } from "../core/errors.ts";
import type { Environment } from "../process/environment.ts";
import { say, unsupported } from "../support/problems.ts";

/** A path from the recorded folder, with "/" between its parts. */
export type Name = string;

export const bytesOf = (text: Name): Buffer => Buffer.from(text, "latin1");
export const diskPath = (folder: string, name: Name): Buffer =>
  Buffer.concat([Buffer.from(`${folder}/`), bytesOf(name)]);
export const shownName = (name: Name): string => bytesOf(name).toString();
export const nameOf = (path: string): Name => Buffer.from(path).toString("latin1");
export const fields = (output: Buffer): Name[] => output.toString("latin1").split("\0").slice(0, -1);
export const asInput = (names: readonly Name[]): Buffer => bytesOf(names.map((name) => `${name}\0`).join(""));

/** The folders above a name, the outermost first. */
export function parentsOf(name: Name): Name[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

export function statAt(folder: string, name: Name): BigIntStats | undefined {
  try {
    return lstatSync(diskPath(folder, name), { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The same, but nothing is found behind a link. */
export function statWithin(folder: string, name: Name): BigIntStats | undefined {
  return parentsOf(name).every((parent) => statAt(folder, parent)?.isDirectory()) ? statAt(folder, name) : undefined;
}

export interface GitCall {
  input?: Buffer;
  env?: Environment;
  /** The exit codes that are no failure, beside 0. */
  tolerates?: readonly number[];
}

export type Git = (args: readonly string[], call?: GitCall) => Promise<Buffer>;

/** No setting of a checkout's may make git run a program. */
const SAFE = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];

/** Runs git in a folder. Ctrl-C does not reach it, so that the turn that it stops can still be recorded. */
export function gitIn(cwd: string, base: Environment, signal?: AbortSignal): Git {
  return async (args, { input, env, tolerates = [] } = {}) => {
    const child = spawn("git", [...SAFE, ...args], {
      cwd,
      env: { ...base, ...env },
      detached: true,
      windowsHide: true,
      signal,
    });
    child.stdin.on("error", () => {}).end(input);
    const [[code], output, errors] = await Promise.all([
      once(child, "close"),
      buffer(child.stdout),
      buffer(child.stderr),
    ]).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT"
        ? unsupported(say`{snapshots} needs git, which is not on PATH. Install it.`)
        : error;
    });
    if (code === 0 || tolerates.includes(code)) return output;
    const command = args.find((word) => /^[a-z][a-z-]+$/.test(word));
    throw new ReinsError("snapshot_failed", `git ${command} failed: ${errors.toString().trim().slice(-1000)}`);
  };
}
