import type { LaunchRequest, Link } from "../driver/contract.ts";
import { loopbackWithoutProxy, withVariables } from "../process/environment.ts";
import { type Command, Supervisor } from "../process/supervisor.ts";
import { toJson } from "../support/json.ts";
import { contentLength, lines } from "../wire/framing.ts";
import type { ClientContext } from "../wire/http-client.ts";
import type { LoopbackServer } from "../wire/loopback.ts";
import type { Plan } from "./plan/plan.ts";

/** The link to a live agent: its process, its private files, and the endpoints that it calls. */
export function liveLink({ command, driverOptions, options, policy }: Plan, context: ClientContext): Link {
  const supervisor = new Supervisor();
  const servers: Promise<LoopbackServer>[] = [];
  let client: Promise<Link["http"]> | undefined;

  function start(
    request: Pick<LaunchRequest, "args" | "env" | "cwd">,
    how: Pick<Command, "output" | "log" | "stopsAtEndOfInput" | "start">,
  ): Promise<unknown> {
    const [binary = "", ...before] = command;
    const args = [...before, ...request.args, ...driverOptions.args];
    const env = withVariables(driverOptions.env, {
      ...(servers.length > 0 && loopbackWithoutProxy(driverOptions.env)),
      // Otherwise `git status` rewrites the index of a checkout that is only being read.
      ...(policy.mode === "read-only" && { GIT_OPTIONAL_LOCKS: "0" }),
      ...request.env,
    });
    const cwd = request.cwd ?? driverOptions.cwd;
    return supervisor.start({ ...how, binary, args, cwd, env, keepProcesses: options.keepProcesses ?? false });
  }

  return {
    ended: supervisor.ended,
    get stderr() {
      return supervisor.stderr.toString();
    },
    privateFile: (name, content) => supervisor.privateFile(name, content),
    setPaused: (paused) => supervisor.setPaused(paused),
    observe: (_name, read) => read(),
    async serve(handler) {
      const { openEndpoint } = await import("../wire/endpoint.ts");
      context.signal.throwIfAborted();
      const opening = openEndpoint(handler);
      servers.push(opening);
      const { url, token } = await opening;
      return { url, token };
    },
    async http(request) {
      client ??= import("../wire/http-client.ts").then(({ httpClient }) => httpClient(context));
      return (await client)(request);
    },
    async launch(request, sink) {
      const framing = request.framing === "content-length" ? contentLength : lines;
      const log = request.onLog && lines.split({ onText: request.onLog, onTooLong: () => {} });
      await start(request, { output: framing.split(sink), log, stopsAtEndOfInput: !request.ignoresEndOfInput });
      return (frame) => supervisor.write(framing.wrap(toJson(frame)));
    },
    async launchInTerminal(request) {
      const { startInTerminal } = await import("../process/terminal.ts");
      const output = { push: request.onOutput, end: () => {} };
      await start(request, { output, stopsAtEndOfInput: false, start: startInTerminal });
      return { type: (keys) => supervisor.write(keys), text: () => supervisor.stderr.toString() };
    },
    async stop() {
      await supervisor.stop();
      await Promise.allSettled(servers.map(async (server) => (await server).close()));
    },
  };
}
