import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { deferred, settlesWithin } from "../support/waiting.ts";
import type { Splitter } from "../wire/framing.ts";
import { type Child, type Exit, type Launch, startOnPipes } from "./child.ts";
import type { Environment } from "./environment.ts";
import { Family, type FamilyMark } from "./family.ts";
import { type Guard, startGuard } from "./guard.ts";
import { lookAtProcesses, MARK_PREFIX, systemTable } from "./process-table.ts";
import { removeFolder } from "./remove-folder.ts";
import { sweep } from "./sweep.ts";
import { Tail } from "./tail.ts";

const END_OF_INPUT_GRACE_MS = 1000;
const SIGTERM_GRACE_MS = 1000;
// After an exit, how long to read on: a grandchild may hold the pipes open for ever.
const LAST_OUTPUT_MS = 250;
const WINDOWS = process.platform === "win32";

export interface Command {
  binary: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  output: Splitter;
  /** Gets its standard error too. */
  log?: Splitter | undefined;
  /** How to stop it: by closing its input first, or straight away with a signal. */
  stopsAtEndOfInput: boolean;
  keepProcesses: boolean;
  /** Default: on pipes. */
  start?: (launch: Launch) => Promise<Child>;
}

/** Owns one program, everything that it starts, and its private files. None of them outlives `stop` or the host. */
export class Supervisor {
  readonly stderr = new Tail();
  readonly #id = randomBytes(12).toString("hex");
  readonly #folder = resolve(tmpdir(), `reins-${this.#id}`);
  readonly #exited = deferred<string>();
  readonly #ended = deferred<string>();
  #guard: Guard | undefined;
  #starting: Promise<void> | undefined;
  #child: Child | undefined;
  #exit: Exit | undefined;
  #family: Family | undefined;
  #stopsAtEndOfInput = false;
  #files: Promise<unknown> | undefined;
  #stopped: Promise<void> | undefined;

  /** Resolves with how the program ended, such as `exited with code 1`, once its last output has been read. */
  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  /** Like `ended`, but only for an exit, and without waiting for output. */
  get exited(): Promise<string> {
    return this.#exited.promise;
  }

  get exitCode(): number | undefined {
    return this.#exit?.code;
  }

  /** Whether the program, or anything that it started, still runs. */
  hasSurvivors(): boolean {
    return (this.#family?.find(systemTable).length ?? 0) > 0;
  }

  async privateFile(name: string, content: string): Promise<string> {
    this.#begin();
    const path = join(this.#folder, name);
    // The first mkdir is not recursive, so it fails rather than use a folder that someone else made.
    this.#files = (this.#files ?? mkdir(this.#folder, { mode: 0o700 })).then(async () => {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, content, { mode: 0o600 });
    });
    await this.#files;
    return path;
  }

  async start(command: Command): Promise<void> {
    this.#begin();
    const { binary, args, cwd, env, output, start = startOnPipes } = command;
    // The name is unique, not the value, so a session inside another keeps both marks.
    const variable = MARK_PREFIX + this.#id.toUpperCase();
    const mark = this.#announce(variable);
    const starting = start({
      binary,
      args,
      cwd,
      env: { ...env, PWD: cwd, [variable]: "1" },
      onOutput: (chunk) => output.push(chunk),
      onRemark: (text) => {
        this.stderr.add(text);
        command.log?.push(Buffer.from(text));
      },
    }).then((child) => {
      this.#child = child;
      this.#stopsAtEndOfInput = command.stopsAtEndOfInput;
      if (mark !== undefined) this.#watch(mark, child.pid, command.keepProcesses);
      void this.#reportEnd(child, output);
    });
    this.#starting = starting.catch(() => {});
    await starting;
  }

  write(text: string): void {
    this.#child?.write(text);
  }

  endInput(): void {
    this.#child?.endInput();
  }

  setPaused(paused: boolean): void {
    this.#child?.setPaused(paused && this.#exit === undefined && this.#stopped === undefined);
  }

  /** Asks the program to exit, waits, then forces it and whatever it left behind. */
  stop(): Promise<void> {
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  #begin(): void {
    if (this.#stopped !== undefined) throw new Error("The session has ended");
    if (!WINDOWS) this.#guard ??= startGuard(this.#folder);
  }

  /** Tells the guard what to look for before the program starts, since the host may die before it learns the id. */
  #announce(variable: string): FamilyMark | undefined {
    const startedAt = this.#guard?.pid && systemTable.get(this.#guard.pid)?.startedAt;
    if (startedAt === undefined) return undefined;
    const hostSession = systemTable.get(process.pid)?.session;
    if (hostSession === undefined) return undefined;
    const mark = { variable, agentPid: 0, startedAt, hostPid: process.pid, hostSession, agentOnly: false };
    this.#guard?.watch(mark);
    return mark;
  }

  #watch(early: FamilyMark, agentPid: number, agentOnly: boolean): void {
    // A program that has exited already has no start time, and the guard's, from just before, stands in.
    const mark = { ...early, agentPid, agentOnly, startedAt: systemTable.get(agentPid)?.startedAt ?? early.startedAt };
    this.#family = new Family(mark);
    this.#guard?.watch(mark);
  }

  async #reportEnd(child: Child, output: Splitter): Promise<void> {
    const exited = this.#exited.promise;
    void child.exited.then((exit) => {
      this.#exit = exit;
      this.#exited.resolve(
        exit.signal === undefined ? `exited with code ${exit.code}` : `was killed by ${exit.signal}`,
      );
    });
    await Promise.race([exited, child.closed[0]]);
    child.setPaused(false);
    await settlesWithin(Promise.all([exited, ...child.closed]), LAST_OUTPUT_MS);
    // If the host was too busy to read during that wait, this lets it read once more.
    await new Promise(setImmediate);
    output.end();
    this.#ended.resolve(await Promise.race([exited, "closed its output"]));
  }

  async #stop(): Promise<void> {
    await this.#starting;
    const child = this.#child;
    if (child !== undefined) {
      // Children that dropped the mark can only be found while their parent lives.
      this.#family?.find(await lookAtProcesses());
      child.setPaused(false);
      child.endInput();
      const exited = this.#exited.promise;
      if (!(this.#stopsAtEndOfInput && (await settlesWithin(exited, END_OF_INPUT_GRACE_MS)))) {
        child.kill("SIGTERM");
        if (!(await settlesWithin(exited, SIGTERM_GRACE_MS))) child.kill("SIGKILL");
      }
      if (this.#family !== undefined) await sweep(this.#family);
      await settlesWithin(this.ended, SIGTERM_GRACE_MS);
      child.destroy();
    }
    if (this.#files !== undefined) {
      await this.#files.catch(() => {});
      await removeFolder(this.#folder);
    }
    await this.#guard?.dismiss();
  }
}
