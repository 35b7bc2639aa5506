import { setTimeout as delay } from "node:timers/promises";
import type { ReinsError } from "../../core/errors.ts";
import type { SandboxHost, ServerState, ToolCall } from "../../driver/contract.ts";
import { isInside } from "../../policy/paths.ts";
import type { Bounds } from "../../sandbox/bounds.ts";
import { signsIn } from "../../sandbox/explain.ts";
import { LiveSandbox } from "../../sandbox/sandbox.ts";
import { SettingsWatch, settingsAt } from "../../sandbox/settings-watch.ts";
import { denialBy } from "../../sandbox/tool-bounds.ts";
import type { View } from "../../sandbox/view.ts";
import { hiddenVariables } from "../../sandbox/wrapper.ts";
import { messageOf } from "../../support/errors.ts";
import { textIn, turnFailed, unsupported, type Words } from "../../support/problems.ts";
import type { Runtime } from "../runtime.ts";

/** A background command may be reported before it starts. */
const START_MS = 5000;
const MOST_WARNINGS = 20;

/** A session's side of its sandbox: what is checked before and after each command. */
export class Confinement {
  readonly #runtime: Runtime;
  readonly #bounds: Bounds;
  /** A replay has none. */
  readonly #sandbox: LiveSandbox | undefined;
  /** For each command that was let through, how often the wrapper had run before. */
  readonly #started = new Map<string, { runs: number; view: View }>();
  readonly #warned = new Set<string>();
  #checks: Promise<unknown> = Promise.resolve();
  #watch: SettingsWatch | undefined;
  /** The new settings that the caller has been told of. */
  readonly #told = new Set<string>();

  constructor(runtime: Runtime, bounds: Bounds) {
    this.#runtime = runtime;
    this.#bounds = bounds;
    if (runtime.plan.options.replay === undefined)
      this.#sandbox = new LiveSandbox(bounds, (words) => this.#warn(words));
  }

  async open(): Promise<void> {
    await this.#sandbox?.open(this.#runtime.signal);
    void this.#sandbox?.ended.then((how) => this.#runtime.lose(`The sandbox is lost: its process ${how}.`));
  }

  get host(): SandboxHost | undefined {
    return this.#sandbox?.host;
  }

  warnOfServers(reported: readonly ServerState[]): void {
    const { driverOptions, toolbox } = this.#runtime.plan;
    const running = reported.flatMap(({ name, status }) => (status === "failed" || status === "disabled" ? [] : name));
    const names = new Set([...Object.keys(driverOptions.mcpServers), ...running]);
    for (const { server } of toolbox.offers) names.delete(server);
    if (names.size > 0) this.#warn(`MCP servers run outside the sandbox: ${[...names].join(", ")}.`);
  }

  denial(call: ToolCall): Promise<string | undefined> {
    return denialBy(this.#bounds, call);
  }

  /** Readies the sandbox for a call that is about to be let through. Throws if the call must not run. */
  async before({ callId, tool, spec }: ToolCall): Promise<void> {
    const sandbox = this.#sandbox;
    if (sandbox === undefined || tool !== "bash") return;
    const [view, { runs }] = [await this.#ready(sandbox), sandbox];
    if (spec.command !== undefined) this.#started.set(callId, { runs, view });
  }

  /** Runs a command of the caller's between turns. */
  async withShell<Value>(work: (shell: string) => Promise<Value>): Promise<Value> {
    const sandbox = this.#sandbox;
    if (sandbox === undefined) throw unsupported("A replay has no sandbox to run a command in.");
    await this.#ready(sandbox);
    const value = await work(sandbox.host.shell);
    const failure = await this.endTurn();
    if (failure !== undefined) throw failure;
    return value;
  }

  after({ callId, input }: ToolCall, output: string, isError: boolean): void {
    const started = this.#started.get(callId);
    if (started === undefined) return;
    this.#started.delete(callId);
    const secrets = hiddenVariables(this.#bounds.env, this.#bounds.passEnv);
    for (const sign of signsIn(input.command ?? "", output, started.view, secrets)) this.#warn(sign);
    if (!isError && !this.#runtime.plan.driver.inProcess)
      this.#checks = Promise.all([this.#checks, this.#expectRun(started.runs)]);
    const planted = this.#setAside();
    if (planted !== undefined) this.#runtime.life.lastTurn?.stop(planted);
  }

  /** Resolves with what fails the turn, if anything does. */
  async endTurn(): Promise<ReinsError | undefined> {
    await this.#checks;
    const { cause } = this.#runtime.life;
    if (cause?.code === "agent_crashed") return cause;
    this.#started.clear();
    this.#warned.clear();
    if (this.#watch === undefined) return undefined;
    const isIdle = !this.#sandbox?.hasJobs();
    const planted = this.#setAside();
    const roots = this.#bounds.policy.roots.filter((root) => this.#watch?.folders.has(root));
    // With no command left, what appears between turns is the user's.
    if (isIdle) this.#watch = undefined;
    const known = new Set([...(await this.#bounds.firstSettings()), ...roots.flatMap(settingsAt), ...this.#told]);
    const fresh = (await this.#bounds.nested.below(roots).catch(() => [])).filter((path) => !known.has(path));
    for (const path of fresh) this.#told.add(path);
    if (fresh.length > 0)
      this.#warn(
        `New settings of git or an agent appeared: ${fresh.slice(0, 5).join(", ")}. Read them before you work there.`,
      );
    return planted;
  }

  async close(): Promise<void> {
    await this.#sandbox?.close();
    const planted = this.#setAside();
    if (planted !== undefined) this.#warn(planted.message);
  }

  #ready(sandbox: LiveSandbox): Promise<View> {
    if (!sandbox.isIntact) {
      this.#runtime.lose("The sandbox is lost: its wrapper was removed or changed. Start a new session.");
      throw new Error("the sandbox is lost");
    }
    const planted = this.#setAside();
    if (planted !== undefined) this.#runtime.life.lastTurn?.stop(planted);
    // What appears where no command can write is the user's.
    const { granted, writable, loadedOutside } = this.#bounds;
    this.#watch ??= new SettingsWatch();
    this.#watch.add(
      granted.filter((folder) => writable.some((one) => isInside(one, folder))),
      loadedOutside.filter((path) => writable.some((one) => isInside(path, one))),
    );
    return sandbox.prepare();
  }

  #setAside(): ReinsError | undefined {
    const lead = "A command created settings of git or an agent, which would run code outside the sandbox";
    try {
      const moved = this.#watch?.setAside() ?? [];
      if (moved.length === 0) return undefined;
      return turnFailed(`${lead}. They are now at ${moved.join(", ")}. Read them, and rename them if you want them.`);
    } catch (error) {
      return turnFailed(`${lead}. Remove them: ${messageOf(error)}`);
    }
  }

  async #expectRun(runs: number): Promise<void> {
    const { life, plan, signal } = this.#runtime;
    for (const deadline = performance.now() + START_MS; this.#sandbox?.runs === runs; await delay(20)) {
      if (life.cause !== undefined || signal.aborted) return;
      if (performance.now() > deadline)
        return this.#runtime.lose(`The sandbox is lost: ${plan.driver.displayName} ran a command in another shell.`);
    }
  }

  #warn(words: Words): void {
    if (this.#warned.has(textIn(words)) || this.#warned.size >= MOST_WARNINGS) return;
    this.#warned.add(textIn(words));
    this.#runtime.events.warn(words);
  }
}
