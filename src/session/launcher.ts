import type { Endpoint, Host, LaunchRequest, SendFrame, Terminal, TerminalRequest } from "../core/host.ts";
import { loopbackWithoutProxy, withVariables } from "../process/environment.ts";
import { type Command, Supervisor } from "../process/supervisor.ts";
import { Tail } from "../process/tail.ts";
import { contentLength, lines, MAX_FRAME_BYTES } from "../wire/framing.ts";
import type { LoopbackServer } from "../wire/loopback.ts";
import type { EventStream } from "./event-stream.ts";
import type { Plan } from "./plan.ts";
import type { Secrets } from "./secrets.ts";

/** All that a session has outside this process: the agent, its private files, and the endpoints that it calls. */
export class Launcher {
  /** The end of the agent's output that was not a frame. */
  readonly noise = new Tail();
  readonly #plan: Plan;
  readonly #events: EventStream;
  readonly #secrets: Secrets;
  readonly #signal: AbortSignal;
  readonly #supervisor = new Supervisor();
  readonly #servers: Promise<LoopbackServer>[] = [];

  constructor(plan: Plan, events: EventStream, secrets: Secrets, signal: AbortSignal) {
    this.#plan = plan;
    this.#events = events;
    this.#secrets = secrets;
    this.#signal = signal;
  }

  /** Resolves with how the agent's process ended. */
  get ended(): Promise<string> {
    return this.#supervisor.ended;
  }

  get stderr(): string {
    return this.#supervisor.stderr.toString();
  }

  privateFile(name: string, content: string): Promise<string> {
    return this.#supervisor.privateFile(name, content);
  }

  setPaused(paused: boolean): void {
    this.#supervisor.setPaused(paused);
  }

  async serve(handler: Parameters<Host["serve"]>[0]): Promise<Endpoint> {
    const { openEndpoint } = await import("../wire/endpoint.ts");
    this.#signal.throwIfAborted();
    const opening = openEndpoint(handler);
    this.#servers.push(opening);
    const { url, token } = await opening;
    this.#secrets.add(token);
    return { url, token };
  }

  async launch(request: LaunchRequest): Promise<SendFrame> {
    const framing = request.framing === "content-length" ? contentLength : lines;
    const output = framing.split({
      onText: (text) => {
        if (this.#events.receive(text, request.onFrame, request.isPrivate)) return;
        this.noise.add(`${text}\n`);
        request.onText?.(text);
      },
      onTooLong: () => {
        const message = `The agent wrote a frame of more than ${MAX_FRAME_BYTES / 2 ** 20} MB, which was skipped.`;
        this.#events.publish({ type: "warning", message });
      },
    });
    await this.#supervisor.start({ ...this.#command(request), output, stopsAtEndOfInput: !request.ignoresEndOfInput });
    return (frame) => this.#supervisor.write(framing.wrap(JSON.stringify(frame)));
  }

  async launchInTerminal(request: TerminalRequest): Promise<Terminal> {
    const { startInTerminal } = await import("../process/terminal.ts");
    const output = { push: request.onOutput, end: () => {} };
    await this.#supervisor.start({
      ...this.#command(request),
      output,
      stopsAtEndOfInput: false,
      start: startInTerminal,
    });
    return { type: (keys) => this.#supervisor.write(keys), text: () => this.stderr };
  }

  async stop(): Promise<void> {
    await this.#supervisor.stop();
    await Promise.allSettled(this.#servers.map(async (server) => (await server).close()));
  }

  #command(request: Pick<LaunchRequest, "args" | "env" | "cwd">): Omit<Command, "output" | "stopsAtEndOfInput"> {
    const { command, driverOptions, options, policy } = this.#plan;
    const [binary, ...before] = command;
    return {
      binary,
      args: [...before, ...request.args, ...driverOptions.args],
      cwd: request.cwd ?? driverOptions.cwd,
      env: withVariables(driverOptions.env, {
        ...(this.#servers.length > 0 && loopbackWithoutProxy(driverOptions.env)),
        // Otherwise `git status` rewrites the index of a checkout that is only being read.
        ...(policy.mode === "read-only" && { GIT_OPTIONAL_LOCKS: "0" }),
        ...request.env,
      }),
      keepProcesses: options.keepProcesses ?? false,
    };
  }
}
