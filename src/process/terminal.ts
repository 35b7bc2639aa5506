import { readSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import type { IPty } from "@lydell/node-pty";
import { ReinsError } from "../core/errors.ts";
import { deferred } from "../support/waiting.ts";
import type { Child, Exit, Launch } from "./child.ts";

const FULL_RETRY_MS = 2;

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface TerminalChild extends Child {
  resize(size: TerminalSize): void;
}

/** What the package has on Linux and macOS beyond its published type. */
type UnixPty = IPty & { fd?: number; on(event: "end" | "close", listener: () => void): void };

/** A screen's words. Programs put them in place with cursor moves, and not with spaces and line ends. */
function screenText(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are the subject.
  const spaced = output.replace(/\x1b\[[\d;]*([GCBEH])/g, (_, move) => ("GC".includes(move) ? " " : "\n"));
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Node's own function leaves a part of these queries.
  const plain = stripVTControlCharacters(spaced.replace(/\x1b\[[<>=][\d;]*[a-z]/g, ""));
  return plain.replace(/[─╌]{3,}|[^\P{Cc}\n]/gu, "").replace(/\s*\n\s*/g, "\n");
}

/** Starts a program in a pseudo-terminal, which is also a session of its own. */
export async function startInTerminal(
  { binary, args, cwd, env, onOutput, onRemark }: Launch,
  { columns, rows }: TerminalSize = { columns: 120, rows: 40 },
): Promise<TerminalChild> {
  const { spawn } = await import("@lydell/node-pty").catch((cause: unknown) => {
    const cure =
      "Install it beside reins (npm install @lydell/node-pty), without --omit=optional. In a bundle, also mark it as external.";
    throw new ReinsError("unsupported", `Terminal mode needs the package @lydell/node-pty. ${cure}`, { cause });
  });
  const options = { cwd, env, cols: columns, rows, name: env.TERM || "xterm-256color", encoding: null };
  const pty = spawn(binary, [...args], options) as UnixPty;
  const exited = deferred<Exit>();
  const decoder = new StringDecoder("utf8");
  const unwritten: Uint8Array[] = [];
  let [isOpen, isRunning] = [true, true];

  function show(data: Buffer | string): void {
    const chunk = Buffer.from(data);
    onOutput(chunk);
    onRemark(screenText(decoder.write(chunk)));
  }
  pty.onData(show);
  // Node takes a short read from a terminal that has hung up for its end, though more may be waiting.
  pty.on("end", () => {
    const buffer = Buffer.alloc(2 ** 16);
    try {
      for (let size = readSync(pty.fd ?? -1, buffer); size > 0; size = readSync(pty.fd ?? -1, buffer))
        show(buffer.subarray(0, size));
    } catch {
      // The real end is an I/O error.
    }
  });
  pty.on("close", () => {
    isOpen = false;
  });
  pty.onExit(({ exitCode, signal: number }) => {
    isRunning = false;
    const signal = Object.entries(constants.signals).find(([, one]) => one === number)?.[0];
    exited.resolve({ code: signal === undefined ? exitCode : undefined, signal });
  });

  // The package's own write blocks the host while the terminal is full: for ever, if the program is writing too (1.1.0).
  function flush(fd: number): void {
    try {
      for (let [next] = unwritten; next !== undefined && isOpen; [next] = unwritten) {
        const written = writeSync(fd, next);
        if (written < next.length) unwritten[0] = next.subarray(written);
        else unwritten.shift();
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") setTimeout(flush, FULL_RETRY_MS, fd);
    }
  }

  return {
    pid: pty.pid,
    exited: exited.promise,
    closed: [exited.promise, exited.promise],
    write(data) {
      if (pty.fd === undefined) pty.write(Buffer.from(data).toString());
      else if (unwritten.push(Buffer.from(data)) === 1) flush(pty.fd);
    },
    endInput() {},
    setPaused: (paused) => (paused ? pty.pause() : pty.resume()),
    kill: (signal) => void (isRunning && pty.kill(process.platform === "win32" ? undefined : signal)),
    resize: (size) => void (isOpen && size.columns > 0 && size.rows > 0 && pty.resize(size.columns, size.rows)),
    // The terminal closes when the program exits.
    destroy() {},
  };
}
