import { type Environment, searchPathOf } from "../process/environment.ts";
import { findBinary } from "../process/find-binary.ts";
import { Supervisor } from "../process/supervisor.ts";
import { unlessAborted } from "../support/waiting.ts";

/** The most that a hook may print or reply. */
export const MOST_ANSWER_BYTES = 16 * 1024 * 1024;

export interface CommandRun {
  /** A shell line, or with `args` a program. */
  command: string;
  args: readonly string[] | undefined;
  input: string;
  cwd: string;
  env: Environment;
  signal: AbortSignal;
}

/** Runs a session's command hooks. What one leaves running lives until the session ends, and no longer. */
export class HookCommands {
  readonly #keepProcesses: boolean;
  readonly #live = new Set<Supervisor>();

  constructor(keepProcesses: boolean) {
    this.#keepProcesses = keepProcesses;
  }

  /** `code` is absent when a signal ended it. `ending` says how it ended, in words. */
  async run({
    command,
    args,
    input,
    cwd,
    env,
    signal,
  }: CommandRun): Promise<{ code: number | undefined; ending: string; stdout: string; stderr: string }> {
    const supervisor = new Supervisor();
    const chunks: Buffer[] = [];
    let size = 0;
    const push = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= MOST_ANSWER_BYTES) chunks.push(chunk);
    };
    const binary = args ? command : (findBinary("bash", searchPathOf(env)) ?? "/bin/sh");
    this.#live.add(supervisor);
    try {
      const launch = { binary, args: args ?? ["-c", "--", command], cwd, env, output: { push, end: () => {} } };
      await supervisor.start({ ...launch, stopsAtEndOfInput: false, keepProcesses: this.#keepProcesses });
      supervisor.write(input);
      supervisor.endInput();
      const [ending] = await unlessAborted(Promise.all([supervisor.exited, supervisor.ended]), signal);
      if (size > MOST_ANSWER_BYTES) throw new Error(`it printed more than ${MOST_ANSWER_BYTES / 2 ** 20} MB`);
      return {
        code: supervisor.exitCode,
        ending,
        stdout: Buffer.concat(chunks).toString(),
        stderr: supervisor.stderr.toString(),
      };
    } finally {
      if (signal.aborted || !supervisor.hasSurvivors()) void this.#stop(supervisor);
    }
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#live].map((supervisor) => this.#stop(supervisor)));
  }

  async #stop(supervisor: Supervisor): Promise<void> {
    await supervisor.stop().catch(() => {});
    this.#live.delete(supervisor);
  }
}
