import { StringDecoder } from "node:string_decoder";
import { unlessAborted } from "../support/waiting.ts";
import { startOnPipes } from "./child.ts";
import type { Environment } from "./environment.ts";
import { Supervisor } from "./supervisor.ts";

const KEPT_BYTES = 2 ** 20;

export interface Ran {
  /** The last megabyte of its standard output and error together. */
  output: string;
  exitCode: number | undefined;
}

/** Runs a program to its end. Nothing that it starts outlives it, the signal or the host. */
export async function runProgram(
  [binary = "", ...args]: readonly string[],
  {
    cwd,
    env,
    signal,
    onOutput,
  }: { cwd: string; env: Readonly<Environment>; signal: AbortSignal; onOutput?: (text: string) => void },
): Promise<Ran> {
  signal.throwIfAborted();
  const supervisor = new Supervisor();
  let kept = Buffer.alloc(0);
  const decoder = new StringDecoder();
  const push = (chunk: Buffer): void => {
    kept = Buffer.concat([kept, chunk]).subarray(-KEPT_BYTES);
    onOutput?.(decoder.write(chunk));
  };
  try {
    await supervisor.start({
      binary,
      args,
      cwd,
      env,
      output: { push, end() {} },
      start: (launch) => startOnPipes({ ...launch, onRemark: (text) => push(Buffer.from(text)) }),
      stopsAtEndOfInput: false,
      keepProcesses: false,
    });
    supervisor.endInput();
    await unlessAborted(Promise.all([supervisor.exited, supervisor.ended]), signal);
  } finally {
    await supervisor.stop();
  }
  return { output: kept.toString(), exitCode: supervisor.exitCode };
}
