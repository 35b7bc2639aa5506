import { ReinsError } from "../../core/errors.ts";
import { withVariables } from "../../process/environment.ts";
import type { Supervisor } from "../../process/supervisor.ts";
import { asReinsError } from "../../support/errors.ts";
import { say, startFailed, unsupported } from "../../support/problems.ts";
import { after, inSeconds, onAbort, unlessAborted } from "../../support/waiting.ts";
import { lines, MAX_FRAME_BYTES } from "../../wire/framing.ts";
import type { Driver, DriverOptions } from "../driver.ts";
import type { SessionStore, StorePlace } from "./store.ts";

const SILENCE_MS = 60_000;

/** Whose sessions are meant. A session's plan has all of it: `{ ...driverOptions, command: () => command }`. */
export interface StoreOptions extends Pick<DriverOptions, "cwd" | "home" | "env" | "args"> {
  /** The executable and its first arguments. It is asked for only by a store that the agent itself must read. */
  command(): readonly string[];
  /** Its folder is known only to the program that starts it, so it is refused. */
  profile?: string | undefined;
  signal?: AbortSignal | undefined;
  warn?: ((message: string) => void) | undefined;
}

/** Lets `work` read a driver's store, and then stops whatever that started. It rejects only with a ReinsError. */
export async function withStore<Value>(
  driver: Driver,
  options: StoreOptions,
  work: (store: SessionStore, place: StorePlace) => Promise<Value>,
): Promise<Value> {
  const { cwd, home, env, args, warn = () => {} } = options;
  const { displayName } = driver;
  if (driver.sessions === undefined) throw unsupported(`${displayName} stores no sessions.`);
  if (options.profile !== undefined)
    throw unsupported(say`reins cannot read the sessions of a {profile}. Give its folder as {configDir} instead.`);
  const ended = new AbortController();
  const forget = onAbort(options.signal, () => ended.abort(new ReinsError("aborted", "The reading was aborted.")));
  const supervisors: Supervisor[] = [];

  const launch: StorePlace["launch"] = async ({ env: changes, onLine, ...request }) => {
    const [binary = "", ...before] = options.command();
    const supervisor = new (await import("../../process/supervisor.ts")).Supervisor();
    ended.signal.throwIfAborted();
    supervisors.push(supervisor);
    const gone = new AbortController();
    const silent = new ReinsError(
      "timeout",
      `${displayName} said nothing of its sessions for ${inSeconds(SILENCE_MS)}.`,
    );
    let cancelTimer = after(SILENCE_MS, () => gone.abort(silent));
    onAbort(gone.signal, () => cancelTimer());
    onAbort(ended.signal, () => gone.abort(ended.signal.reason));
    const output = lines.split({
      onText(line) {
        if (gone.signal.aborted) return;
        cancelTimer();
        cancelTimer = after(SILENCE_MS, () => gone.abort(silent));
        try {
          onLine(line);
        } catch (error) {
          gone.abort(asReinsError(error, "invalid_file", `The sessions of ${displayName} could not be read`));
        }
      },
      onTooLong: () =>
        warn(`${displayName} gave more than ${MAX_FRAME_BYTES / 2 ** 20} MB at once, which was left out.`),
    });
    const command = { binary, args: [...before, ...request.args], cwd: request.cwd, output };
    await supervisor.start({
      ...command,
      env: withVariables(env, changes),
      stopsAtEndOfInput: false,
      keepProcesses: false,
    });
    const end = supervisor.ended.then((how) => {
      const said = supervisor.stderr.toString().trim().slice(-500);
      return startFailed(`${displayName} ${how} while its sessions were read. ${said}`.trim());
    });
    const finished = unlessAborted(Promise.all([end, supervisor.exited]), gone.signal);
    finished.then(([error]) => gone.abort(error)).catch(() => {});
    return {
      write: (line) => supervisor.write(`${line}\n`),
      signal: gone.signal,
      async finished() {
        supervisor.endInput();
        const [error] = await finished;
        if (supervisor.exitCode !== 0) throw error;
      },
    };
  };

  try {
    ended.signal.throwIfAborted();
    return await work(await driver.sessions(), { cwd, home, env, args, signal: ended.signal, warn, launch });
  } catch (error) {
    throw asReinsError(error, "invalid_file", `The sessions of ${displayName} could not be read`);
  } finally {
    forget();
    ended.abort(new ReinsError("session_closed", "The reading has ended."));
    await Promise.all(supervisors.map((supervisor) => supervisor.stop()));
  }
}
