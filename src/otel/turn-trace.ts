import {
  type Attributes,
  type Context,
  context,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import type { TracingOptions } from "../core/entries/otel.ts";
import type { AgentEvent, TurnResult } from "../index.ts";
import { str } from "../support/json.ts";
import {
  agentSpanName,
  ERROR_TYPE,
  type EventOf,
  type Opening,
  ofAgent,
  ofCall,
  ofIncident,
  ofMessages,
  ofPermission,
  ofResult,
  ofToolResult,
  ofUsage,
} from "./attributes.ts";

interface Call {
  span: Span;
  startedAt: Date;
  /** The time of its latest event, or of its subagent's. */
  lastAt: Date;
  isRunning: boolean;
  isDenied: boolean;
  /** The name that its subagent would have. */
  agent: string;
  subagent?: { span: Span; usage: Record<string, number> };
}

function fail(span: Span, type: string, message?: string): void {
  span.setAttribute(ERROR_TYPE, type);
  span.setStatus({ code: SpanStatusCode.ERROR, message: message ?? type });
}

/** The spans of one turn. Every call has a result, and every turn too, so each span ends. */
export class TurnTrace {
  readonly #tracer: Tracer;
  readonly #opening: Opening;
  readonly #content: boolean;
  readonly #context: Context = context.active();
  readonly #span: Span;
  readonly #calls = new Map<string, Call>();
  readonly #prompts: string[] = [];

  constructor(tracer: Tracer, opening: Opening, { content = false, attributes }: TracingOptions) {
    this.#tracer = tracer;
    this.#opening = opening;
    this.#content = content;
    const own = ofAgent(opening.agent, opening.turnId);
    this.#span = this.#start(agentSpanName(opening.agent), { ...own, ...attributes }, new Date());
  }

  add(event: AgentEvent): void {
    const now = new Date();
    const subagent = this.#subagentOf(event, now);
    const owner = subagent?.span ?? this.#span;
    const call = "callId" in event ? this.#calls.get(event.callId) : undefined;
    const running = call?.isRunning ? call : undefined;
    switch (event.type) {
      case "user_message":
        if (this.#content) this.#prompts.push(event.text);
        return;
      case "tool_call":
        return this.#open(event, owner, now);
      case "permission":
        running?.span.setAttributes(ofPermission(event, this.#content));
        if (running) running.isDenied = event.decision === "deny";
        return;
      case "tool_result":
        return running && this.#close(running, event, now);
      case "usage":
        if (subagent === undefined) return;
        for (const [key, value] of Object.entries(ofUsage(event.usage)))
          subagent.usage[key] = (subagent.usage[key] ?? 0) + Number(value);
        return;
      case "result":
        return this.#end(event.result, now);
      default: {
        const attributes = ofIncident(event, this.#content);
        if (attributes) (running?.span ?? owner).addEvent(`reins.${event.type}`, attributes, now);
      }
    }
  }

  #start(name: string, attributes: Attributes, startTime: Date, parent?: Span): Span {
    return this.#tracer.startSpan(
      name,
      { attributes, startTime },
      parent ? trace.setSpan(this.#context, parent) : this.#context,
    );
  }

  /** A subagent's span begins with the call, but only once the subagent is heard from: the call may be denied. */
  #subagentOf({ parentCallId }: AgentEvent, now: Date): Call["subagent"] {
    const call = parentCallId === undefined ? undefined : this.#calls.get(parentCallId);
    if (call === undefined) return undefined;
    const { agent, startedAt, span } = call;
    call.lastAt = now;
    call.subagent ??= {
      span: this.#start(agentSpanName(agent), ofAgent(agent, this.#opening.turnId), startedAt, span),
      usage: {},
    };
    return call.subagent;
  }

  #open(event: EventOf<"tool_call">, owner: Span, now: Date): void {
    const span = this.#start(`execute_tool ${event.tool}`, ofCall(event, this.#content), now, owner);
    const agent = str(event.input.subagent_type) ?? str(event.input.agent_type) ?? "subagent";
    this.#calls.set(event.callId, { span, startedAt: now, lastAt: now, isRunning: true, isDenied: false, agent });
  }

  #close(call: Call, event: EventOf<"tool_result">, now: Date): void {
    call.isRunning = false;
    call.span.setAttributes(ofToolResult(event, this.#content));
    if (event.isError) fail(call.span, call.isDenied ? "denied" : "tool_error");
    call.span.end(now);
  }

  #end(result: TurnResult, now: Date): void {
    // A subagent in the background outlives its call, so only now is its last event known.
    for (const { subagent, lastAt } of this.#calls.values()) subagent?.span.setAttributes(subagent.usage).end(lastAt);
    const span = this.#span;
    span.updateName(agentSpanName(result.agent));
    span.setAttributes(ofResult(result, this.#opening));
    if (this.#content) span.setAttributes(ofMessages(this.#prompts, result));
    if (result.error) fail(span, result.error.code, this.#content ? result.error.message : undefined);
    span.end(now);
  }
}
