import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { spawn } from "../vendored/cross-spawn.ts";
import type { Environment } from "./environment.ts";

export interface Launch {
  binary: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  onOutput(chunk: Buffer): void;
  /** What it says to a person: its standard error, or its screen as plain text. */
  onRemark(text: string): void;
}

export interface Exit {
  code: number | undefined;
  signal: string | undefined;
}

/** A running program, on pipes or in a terminal. No method throws once it is gone. */
export interface Child {
  readonly pid: number;
  readonly exited: Promise<Exit>;
  /** Its output, then its standard error, has been read to the end. A grandchild can hold either open for ever. */
  readonly closed: readonly [Promise<unknown>, Promise<unknown>];
  write(data: string | Uint8Array): void;
  endInput(): void;
  setPaused(paused: boolean): void;
  kill(signal: NodeJS.Signals): void;
  /** Lets go of its streams. */
  destroy(): void;
}

/** Starts a program on pipes. In a session of its own, Ctrl-C reaches only the host, which can then stop it in good order. */
export async function startOnPipes({ binary, args, cwd, env, onOutput, onRemark }: Launch): Promise<Child> {
  const options = { cwd, env, detached: process.platform !== "win32", windowsHide: true };
  const child = spawn(binary, args, options) as ChildProcessWithoutNullStreams;
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  const { pid, stdin, stdout, stderr } = child;
  child.on("error", () => {});
  stdin.on("error", () => {}); // It exited before it read; the exit tells the story.
  stdout.on("data", onOutput);
  stderr.setEncoding("utf8").on("data", onRemark);
  const closing = (stream: NodeJS.ReadableStream): Promise<void> =>
    new Promise((done) => stream.on("error", () => {}).once("close", done));
  return {
    pid,
    exited: new Promise((resolve) => {
      child.once("exit", (code, signal) => resolve({ code: code ?? undefined, signal: signal ?? undefined }));
    }),
    closed: [closing(stdout), closing(stderr)],
    write: (data) => void (stdin.writable && stdin.write(data)),
    endInput: () => void stdin.end(),
    setPaused: (paused) => void (paused ? stdout.pause() : stdout.resume()),
    kill(signal) {
      if (process.platform !== "win32") child.kill(signal);
      else spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    },
    destroy() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
    },
  };
}
