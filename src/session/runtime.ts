import type { Cassette } from "../cassettes/cassette.ts";
import type { Connection } from "../driver/driver.ts";
import { type ErrorCode, type ErrorDetails, ReinsError } from "../core/errors.ts";
import type { AgentEvent } from "../core/events.ts";
import type { DriverEvent, Host, LaunchRequest } from "../driver/host.ts";
import { compact } from "../support/json.ts";
import type { Link } from "../core/link.ts";
import type { ToolReply } from "../core/tools.ts";
import { deferred, settlesWithin } from "../support/waiting.ts";
import type { SessionFacts } from "../hooks/hook.ts";
import { Tail } from "../process/tail.ts";
import { toolError } from "../tools/toolbox.ts";
import { MAX_FRAME_BYTES } from "../wire/framing.ts";
import { Backpressure } from "./events/backpressure.ts";
import { CallLedger } from "./call-ledger.ts";
import { Caller } from "./calls/caller.ts";
import { EventStream } from "./event-stream.ts";
import { Gatekeeper } from "./gatekeeper.ts";
import { HookRunner } from "./calls/hook-runner.ts";
import { Launcher } from "./launcher.ts";
import type { LoadedHooks } from "./load-hooks.ts";
import type { Plan } from "./plan/plan.ts";
import { Secrets } from "./secrets.ts";
import { Spending } from "./budget/spending.ts";
import { userRequests } from "./calls/user-requests.ts";

const TOO_LONG = `The agent wrote a frame of more than ${MAX_FRAME_BYTES / 2 ** 20} MB, which was skipped.`;
const QUOTED_LINES = 12;
/** How long an agent that is out of budget is kept waiting for its answer, so that the interrupt reaches it first. */
const HOLD_MS = 1000;

/** The parts that one session is made of, wired together, and the Host that its driver sees. */
export class Runtime {
  readonly plan: Plan;
  readonly secrets: Secrets;
  readonly events: EventStream;
  readonly ledger: CallLedger;
  readonly caller = new Caller();
  readonly backpressure: Backpressure;
  readonly hooks: HookRunner;
  readonly spending: Spending;
  readonly link: Link;
  readonly host: Host;
  /** Resolved by a turn that the budget has stopped, once the agent has taken the interrupt. */
  readonly halted = deferred();
  /** Set once the driver has opened it. */
  connection: Connection | undefined;
  /** The turns that run, or wait to. */
  openTurns = 0;
  /** Set by the running turn, for a denial that asks to end it. */
  interruptTurn: (() => void) | undefined;
  /** Set by the session, for a driver that can no longer reach its agent. */
  onLost: ((error: ReinsError) => void) | undefined;
  /** The end of the agent's output that was not a frame. */
  readonly #noise = new Tail();
  readonly #ended = new AbortController();

  constructor(plan: Plan, hooks: LoadedHooks, cassette: Cassette | undefined) {
    this.plan = plan;
    this.secrets = new Secrets(plan.driverOptions.env);
    this.secrets.addServers(plan.driverOptions.mcpServers);
    this.events = new EventStream(plan.options, this.secrets);
    this.backpressure = new Backpressure((paused) => this.link.setPaused(paused));
    const publish = (event: AgentEvent): void => this.events.publish(event);
    const drained = (): Promise<void> => this.backpressure.drained();
    const onTooLong = (): void => publish({ type: "warning", message: TOO_LONG });
    const live = new Launcher(plan, { signal: this.#ended.signal, drained, onTooLong });
    const link =
      cassette?.(live, {
        secrets: () => this.secrets.values,
        waitsForAgent: () => this.openTurns > 0 && !this.caller.busy && !this.hooks.busy,
        fail: (error) => this.onLost?.(error),
      }) ?? live;
    this.link = link;
    const { options, places, policy } = plan;
    const interruptTurn = (): void => this.interruptTurn?.();
    const facts = (): SessionFacts => {
      const { info, transcriptPath } = this.connection ?? {};
      return {
        sessionId: info?.sessionId ?? "",
        agent: options.agent,
        cwd: places.cwd,
        mode: policy.mode,
        transcriptPath,
      };
    };
    this.hooks = new HookRunner(hooks, {
      caller: this.caller,
      timeoutMs: options.timeouts?.hookMs,
      facts,
      publish,
      interruptTurn,
    });
    this.spending = new Spending(plan, publish);
    this.ledger = new CallLedger(plan, publish, this.hooks);
    const gatekeeper = new Gatekeeper({
      plan,
      ledger: this.ledger,
      caller: this.caller,
      hooks: this.hooks,
      publish,
      interruptTurn,
      link,
      isAffordable: () => this.#holdUnless(this.spending.mayCallTool()),
    });
    this.host = {
      signal: this.#ended.signal,
      policy: plan.policy,
      launch: (request) => link.launch(request, { onText: (text) => this.#read(text, request), onTooLong }),
      launchInTerminal: (request) => link.launchInTerminal(request),
      receive: (text, onFrame) => void this.events.receive(text, onFrame),
      drained,
      serve: async (handler) => {
        const endpoint = await link.serve(handler);
        this.secrets.add(endpoint.token);
        return endpoint;
      },
      http: (request) => link.http(request),
      observe: (name, read) => link.observe(name, read),
      privateFile: (name, content) => link.privateFile(name, content),
      lose: (message) => this.onLost?.(this.failure("agent_crashed", message)),
      hide: (secret) => this.secrets.add(secret),
      emit: (event) => this.#emit(event),
      gate: (call, context) => gatekeeper.gate(call, context),
      approve: (call, context) => gatekeeper.approve(call, context),
      callTool: (name, input, signal) => this.#callTool(name, input, signal),
      mayCallModel: () => this.#holdUnless(this.spending.mayGoOn()),
      ...userRequests(plan.options, this.caller, publish),
    };
  }

  /** The end of what the agent printed that was not a frame. */
  get lastOutput(): string {
    return this.secrets.mask([this.#noise.toString(), this.link.stderr].filter(Boolean).join("\n"));
  }

  /** An error for an agent that died or fell silent, which quotes its last words. */
  failure(code: ErrorCode, message: string): ReinsError {
    const quoted = this.lastOutput.split("\n").slice(-QUOTED_LINES).join("\n").slice(-2000);
    return this.complete(new ReinsError(code, quoted === "" ? message : `${message} Its last output:\n${quoted}`));
  }

  /** The error as the caller gets it: with the end of stderr, and without secrets. */
  complete(error: ReinsError, details: ErrorDetails = {}): ReinsError {
    const { code, retryable, retryAt, cause } = error;
    const stderr = this.secrets.mask(this.link.stderr) || undefined;
    // A driver's own error can quote a frame, so it is kept only when it is clean.
    const leaks = cause instanceof Error && this.secrets.occurIn(cause.message + JSON.stringify({ ...cause }));
    const facts = { retryable, retryAt, stderr, cause: leaks ? undefined : cause, ...details };
    return new ReinsError(code, this.secrets.mask(error.message), facts);
  }

  /** Fails everything that still waits for the agent. */
  abort(reason: ReinsError): void {
    this.caller.refuseAll();
    this.#ended.abort(reason);
  }

  /** Stops the processes, and removes the private files and endpoints. */
  async release(): Promise<void> {
    await this.backpressure.liftFor(this.link.stop());
  }

  #read(text: string, request: LaunchRequest): void {
    if (this.events.receive(text, request.onFrame, request.isPrivate)) return;
    this.#noise.add(`${text}\n`);
    request.onText?.(text);
  }

  /** An agent that is answered at once would begin one more model call before the interrupt arrives. */
  async #holdUnless(affordable: boolean): Promise<boolean> {
    if (!affordable) await settlesWithin(this.halted.promise, HOLD_MS);
    return affordable;
  }

  async #callTool(name: string, input: unknown, withdrawn: AbortSignal | undefined): Promise<ToolReply> {
    const { toolbox, policy } = this.plan;
    // A resumed session may remember a tool that this one does not offer.
    if (policy.deniesAll(name)) return toolError(`The policy denies ${name}.`);
    const reply = await this.caller.ask((signal) => toolbox.run(name, input, signal), { signal: withdrawn });
    return reply.outcome === "answered" ? reply.value : toolError(`The tool failed: ${reply.reason}`);
  }

  #emit(event: DriverEvent): void {
    switch (event.type) {
      case "tool_call":
        return void this.ledger.open(event);
      case "tool_result":
        return this.ledger.close(event);
      case "tool_refused":
        return this.ledger.refusedByAgent(event.callId, event.reason);
      case "usage":
        return this.spending.add(event);
      case "session_started":
        this.events.publish(compact({ ...event, agent: this.plan.options.agent }));
        for (const { name } of event.mcpServers.filter(({ status }) => status === "failed")) {
          this.events.publish({ type: "warning", message: `The MCP server "${name}" failed to start.` });
        }
        return;
      default:
        return this.events.publish(event);
    }
  }
}
