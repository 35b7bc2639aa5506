import {
  accessSync,
  appendFileSync,
  constants,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { chmod } from "node:fs/promises";
import type { AddressInfo, Server } from "node:net";
import { basename, dirname, join } from "node:path";
import type { SandboxHost } from "../driver/contract.ts";
import { followLinks } from "../files/links.ts";
import { type Environment, searchPathOf } from "../process/environment.ts";
import { findBinary } from "../process/find-binary.ts";
import { Supervisor } from "../process/supervisor.ts";
import { asReinsError } from "../support/errors.ts";
import { say, unsupported, type Words } from "../support/problems.ts";
import type { Bounds, Scratch } from "./bounds.ts";
import { afterFailure, refusedHost } from "./explain.ts";
import { gitVariablesInside } from "./git-places.ts";
import { type Address, isLoopback, shown } from "./hosts.ts";
import { neededInTemporary, viewOf } from "./layout.ts";
import { prove } from "./proof.ts";
import { SandboxProxy } from "./proxy.ts";
import { type Jail, openJail } from "./system.ts";
import { statOf, type View } from "./view.ts";
import { hiddenVariables, wrapperScript } from "./wrapper.ts";

/** bubblewrap takes 9,000 arguments. */
const MOST_MOUNTS = 1400;
const MOST_REFUSALS = 10_000;

/** The sandbox of one session. Its end is the end of every command that ran in it. */
export class LiveSandbox {
  readonly bounds: Bounds;
  readonly #supervisor = new Supervisor();
  readonly #proxy: SandboxProxy;
  #parts: { jail: Jail; scratch: Scratch; script: string; shell: string } | undefined;
  #hasEnded = false;
  #refusals = 0;
  #commands = 0;
  #note = "";
  #shown: Promise<unknown> = Promise.resolve();

  constructor(bounds: Bounds, warn: (words: Words) => void) {
    this.bounds = bounds;
    const onRefusal = (address: Address): string => {
      const text = `The sandbox stopped a connection to ${shown(address)}. The user can allow it with --sandbox-host.`;
      if (++this.#refusals > MOST_REFUSALS || this.#hasEnded) return text;
      appendFileSync(this.#file("refusals"), `${text}\n`);
      warn(refusedHost(address));
      return text;
    };
    this.#proxy = new SandboxProxy({ hosts: bounds.hosts, env: bounds.env, onRefusal });
    void this.ended.then(() => (this.#hasEnded = true));
  }

  get ended(): Promise<string> {
    return this.#supervisor.ended;
  }

  /** Resolves once a command has been seen to be confined. Otherwise it rejects as `unsupported`. */
  async open(signal: AbortSignal): Promise<void> {
    try {
      await this.#open(signal);
      await prove(this.host.shell, this.#running.scratch, this.bounds, await this.prepare(), signal);
    } catch (error) {
      throw signal.aborted ? signal.reason : asReinsError(error, "unsupported", "The sandbox cannot start");
    }
  }

  /** What a driver needs of it. */
  get host(): SandboxHost {
    const { shell, scratch } = this.#running;
    return {
      shell,
      shared: scratch.shared,
      reserve: (name) => {
        mkdirSync(join(scratch.shared, name), { mode: 0o700 });
        scratch.reserved.push(join(scratch.shared, name));
      },
      lineFor: (command) => {
        const path = this.#file(`command-${++this.#commands}`);
        writeFileSync(path, command, { mode: 0o600 });
        return `exec ${shell} --reins-command ${path}`;
      },
    };
  }

  /** How often the wrapper has been started. */
  get runs(): number {
    return statSync(this.#file("runs"), { throwIfNoEntry: false })?.size ?? 0;
  }

  hasJobs(): boolean {
    return this.#running.jail.hasJobs();
  }

  /** Three agents would use the real shell in silence if this did not hold. */
  get isIntact(): boolean {
    const { shell, script } = this.#running;
    try {
      accessSync(shell, constants.X_OK);
      return !this.#hasEnded && readFileSync(shell, "utf8") === script;
    } catch {
      return false;
    }
  }

  /** Brings the mounts up to date for the next command. Calls take turns, so that the newest view stays. */
  prepare(): Promise<View> {
    const showing = this.#shown.then(async () => {
      const view = await viewOf(this.bounds);
      const { mounts } = view;
      if (mounts.length > MOST_MOUNTS)
        throw new Error(
          `the sandbox can hide or protect ${MOST_MOUNTS} paths, and this project needs more. Deny whole folders, or work in a smaller one`,
        );
      const writable = this.bounds.writable.filter((one) => view.access(one) === "write" && statOf(one));
      const note = `${afterFailure([...new Set(writable)], this.bounds.hosts)}\n`;
      if (note !== this.#note) writeFileSync(this.#file("note"), note);
      this.#note = note;
      await this.#running.jail.show(view);
      return view;
    });
    this.#shown = showing.catch(() => {});
    return showing;
  }

  async close(): Promise<void> {
    this.#hasEnded = true;
    this.#proxy.close();
    await this.#shown;
    this.#parts?.jail.close();
    await this.#supervisor.stop();
  }

  get #running(): { jail: Jail; scratch: Scratch; script: string; shell: string } {
    if (this.#parts === undefined) throw new Error("The sandbox is not open");
    return this.#parts;
  }

  #file(name: string): string {
    return join(this.#running.scratch.control, name);
  }

  async #open(signal: AbortSignal): Promise<void> {
    const { bounds } = this;
    const supervisor = this.#supervisor;
    const env = bounds.agentEnv;
    const bash = findBinary("bash", searchPathOf(env)) ?? "/bin/bash";
    const jail = await openJail({ supervisor, env, bash, signal });
    const control = realpathSync(dirname(await supervisor.privateFile("runs", "")));
    // The wrapper's path goes into lines for any kind of shell, where no one way of quoting is safe.
    if (!/^[\w/.@+-]+$/.test(control))
      throw unsupported(say`{sandbox} needs a temporary folder with a plain name. Set TMPDIR to one without spaces.`);
    const scratch = { control, temporary: join(control, "tmp"), shared: join(control, "shared"), reserved: [] };
    for (const folder of [scratch.temporary, scratch.shared]) mkdirSync(folder);
    // A link cannot be mounted, so it is made again.
    for (const link of neededInTemporary(bounds).filter((one) => statOf(one)?.isSymbolicLink()))
      symlinkSync(followLinks(link), join(scratch.temporary, basename(link)));
    for (const folder of bounds.write)
      if (!statSync(folder, { throwIfNoEntry: false })) mkdirSync(folder, { recursive: true });
    for (const [index, text] of [...bounds.withoutTokens.values()].entries())
      await supervisor.privateFile(`git-${index}`, text);
    bounds.scratch = scratch;
    bounds.policy.own.add({ path: scratch.temporary, use: "scratch" });

    const script = wrapperScript({
      bash,
      entry: jail.entry,
      passEnv: bounds.passEnv,
      path: { agents: env.PATH ?? "", callers: bounds.env.PATH ?? "" },
      secrets: Object.keys(hiddenVariables(bounds.env, bounds.passEnv)),
      variables: {
        ...(await this.#openNetwork(jail)),
        ...gitVariablesInside(bounds.env),
        // For root, tar gives each file to its owner in the archive, and root cannot do so here.
        ...(process.getuid?.() === 0 && { TAR_OPTIONS: `--no-same-owner ${bounds.env.TAR_OPTIONS ?? ""}` }),
        TMPDIR: scratch.temporary,
      },
      runsPath: join(control, "runs"),
      refusalsPath: await supervisor.privateFile("refusals", ""),
      notePath: join(control, "note"),
    });
    await chmod(await supervisor.privateFile("bin/bash", script), 0o700);
    this.#parts = { jail, scratch, script, shell: join(control, "bin", "bash") };
  }

  /** Resolves with the variables that point programs at the proxy. */
  async #openNetwork(jail: Jail): Promise<Environment> {
    const loopback = this.bounds.hosts.filter(({ host }) => isLoopback(host));
    const forwarded = [...new Map(loopback.map((one) => [shown(one).replace("localhost", "127.0.0.1"), one])).values()];
    const listeners = await jail.listen([...forwarded, { host: "127.0.0.1", port: undefined }]);
    for (const [index, listener] of listeners.entries()) {
      const target = forwarded[index];
      if (target === undefined) this.#proxy.serve(listener);
      else this.#proxy.forward(listener, target);
    }
    const url = `http://127.0.0.1:${((listeners.at(-1) as Server).address() as AddressInfo).port}`;
    const lower = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: "localhost,127.0.0.1,::1" };
    const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
    return { ...lower, ...Object.fromEntries(upper), NODE_USE_ENV_PROXY: "1" };
  }
}
