import type { DriverEvent, Host, ToolReply } from "../driver/contract.ts";
import { compact } from "../support/json.ts";
import { toolError } from "../tools/toolbox.ts";
import { ownPartOf } from "./calls/caller.ts";
import { Gate } from "./calls/gate.ts";
import { userRequests } from "./calls/user-requests.ts";
import type { Runtime } from "./runtime.ts";

/** The session as its driver sees it. */
export function hostFor(runtime: Runtime): Host {
  const { plan, life, link, events, secrets, ledger, spending, answers } = runtime;
  const { policy, toolbox, options } = plan;
  const gate = new Gate(runtime);

  const withParent = <Event extends { parentCallId?: string | undefined }>(event: Event): Event =>
    event.parentCallId === undefined ? event : { ...event, parentCallId: ledger.ids.parent(event.parentCallId) };

  function emit(event: DriverEvent): void {
    if (event.type === "tool_call") ledger.open(event, "frame");
    else if (event.type === "tool_result") ledger.close(event);
    else if (event.type === "tool_output") ledger.preview(event);
    else if (event.type === "tool_refused") ledger.refusedByAgent(event.callId, event.reason);
    else if (event.type === "own_place") policy.own.add(event);
    else if (event.type === "usage") spending.add(withParent(event));
    else if (event.type !== "session_started") events.publish(withParent(event));
    else if (!runtime.isAtWork) runtime.announce = () => emit(event);
    else {
      events.publish(compact({ ...event, agent: options.agent }));
      for (const { name, status } of event.mcpServers)
        if (status === "failed") events.warn(`The MCP server "${name}" failed to start.`);
      runtime.confinement?.warnOfServers(event.mcpServers);
    }
  }

  async function callTool(
    name: string,
    input: unknown,
    withdrawn?: AbortSignal,
    nativeId?: string,
  ): Promise<ToolReply> {
    // A resumed session may remember a tool that this one does not offer.
    if (policy.deniesAll(name)) return toolError(`The policy denies ${name}.`);
    const run = async (signal: AbortSignal): Promise<ToolReply> =>
      toolbox.run(name, input, signal, await ledger.claim(name, input, nativeId));
    const reply = await life.caller.ask(run, { signal: withdrawn });
    // The arguments' problems are in the words of reins.
    const own = reply.outcome === "answered" && reply.value.isError ? { ...reply, value: undefined } : reply;
    void link.note?.({ kind: "answer", value: { from: name, ...ownPartOf(own) } });
    return reply.outcome === "answered" ? reply.value : toolError(`The tool failed: ${reply.reason}`);
  }

  return {
    signal: runtime.signal,
    policy,
    sandbox: runtime.confinement?.host,
    process: {
      launch: ({ onFrame, isPrivate, onText, ...request }) =>
        link.launch(request, {
          onText: (text) => events.receive(text, onFrame, isPrivate) || onText?.(text),
          onTooLong: () => events.skippedFrame(),
        }),
      launchInTerminal: link.launchInTerminal,
      async serve(handler) {
        const endpoint = await link.serve(handler);
        secrets.add(endpoint.token);
        return endpoint;
      },
      http: link.http,
      observe: link.observe,
      privateFile: link.privateFile,
      lose: (message) => runtime.lose(message),
    },
    events: {
      emit,
      warn: (message) => events.warn(message),
      receive: (text, onFrame) => events.receive(text, onFrame),
      drained: () => runtime.backpressure.drained(),
      hide: (secret) => secrets.add(secret),
    },
    calls: {
      isStopping: () => life.caller.refusing,
      gate: (call, context) => answers.track(gate.decide(call, context)),
      approve: (call, context) => answers.track(gate.approve(call, context)),
      callTool: (...request) => answers.track(callTool(...request)),
      mayCallModel: () => answers.track(answers.holdUnless(spending.mayGoOn())),
    },
    user: userRequests(runtime),
  };
}
