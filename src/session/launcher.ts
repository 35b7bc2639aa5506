import type {
  Endpoint,
  Host,
  HttpReply,
  HttpRequest,
  LaunchRequest,
  SendFrame,
  Terminal,
  TerminalRequest,
} from "../driver/host.ts";
import type { FrameSink, Link } from "../core/link.ts";
import { loopbackWithoutProxy, withVariables } from "../process/environment.ts";
import { type Command, Supervisor } from "../process/supervisor.ts";
import { contentLength, lines } from "../wire/framing.ts";
import type { ClientContext } from "../wire/http-client.ts";
import type { LoopbackServer } from "../wire/loopback.ts";
import type { Plan } from "./plan/plan.ts";

/** The link to a live agent: its process, its private files, and the endpoints that it calls. */
export class Launcher implements Link {
  readonly #plan: Plan;
  readonly #context: ClientContext;
  readonly #supervisor = new Supervisor();
  readonly #servers: Promise<LoopbackServer>[] = [];
  #client: Promise<Host["http"]> | undefined;

  constructor(plan: Plan, context: ClientContext) {
    this.#plan = plan;
    this.#context = context;
  }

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
    this.#context.signal.throwIfAborted();
    const opening = openEndpoint(handler);
    this.#servers.push(opening);
    const { url, token } = await opening;
    return { url, token };
  }

  async http(request: HttpRequest): Promise<HttpReply> {
    this.#client ??= import("../wire/http-client.ts").then(({ httpClient }) => httpClient(this.#context));
    return (await this.#client)(request);
  }

  observe<Value>(_name: string, read: () => Value): Value {
    return read();
  }

  async launch(request: Parameters<Link["launch"]>[0], sink: FrameSink): Promise<SendFrame> {
    const framing = request.framing === "content-length" ? contentLength : lines;
    const output = framing.split(sink);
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
    const [binary = "", ...before] = command;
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
