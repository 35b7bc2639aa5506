import type { AgentEvent, CommonOptions, TurnEvent } from "../../core/types.ts";
import type { EventOf } from "../../driver/contract.ts";
import { Tail } from "../../process/tail.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, parseObject } from "../../support/json.ts";
import type { Words } from "../../support/problems.ts";
import { warningOf } from "../../support/problems.ts";
import { MAX_FRAME_BYTES } from "../../wire/framing.ts";
import type { InContext } from "../calls/caller.ts";
import type { Secrets } from "./secrets.ts";

/** Takes a turn's events. `size` is the length of the frame behind one, and `plain` the event with its secrets. */
export type EventSink = (event: TurnEvent, size: number, plain?: AgentEvent) => void;

const MOST_HELD_EVENTS = 100;

/** An event can be larger than its frame: one that gathers many, or that has none. */
function textLength(event: AgentEvent): number {
  const { text, output } = event as { text?: string; output?: string };
  return (text ?? output)?.length ?? 0;
}

/** Has a place for each field to come, since adding fields one by one makes V8 move an object's store. */
const BLANK_DELTA: EventOf<"text_delta" | "thinking_delta"> = {
  type: "text_delta",
  text: "",
  messageId: "",
  parentCallId: undefined,
  raw: undefined,
  seq: 0,
  at: "",
  turnId: undefined,
};

/**
 * Copies the kinds of event that come in floods. A turn keeps its first megabytes, and from that V8 would learn to put
 * all objects of a driver's literal into the old heap. There a dropped event holds its frame until a full collection.
 * V8 learns nothing about a spread copy.
 */
function shortLived(event: AgentEvent): AgentEvent {
  if (event.type === "text_delta" || event.type === "thinking_delta") {
    const delta = { ...BLANK_DELTA };
    delta.type = event.type;
    delta.text = event.text;
    delta.messageId = event.messageId;
    delta.parentCallId = event.parentCallId;
    delta.raw = event.raw;
    return delta;
  }
  return event.type === "native" || event.type === "tool_output" ? { ...event } : event;
}

/** The one way out for a session's events. It numbers each, ties it to its frame, masks secrets, and hands it to the listeners. */
export class EventStream {
  /** When the agent last did anything, by `performance.now()`. */
  lastActivity = 0;
  /** The end of the agent's output that was not a frame. */
  noise = new Tail();
  /** Sees every event, before the caller does. */
  tap: ((event: AgentEvent) => void) | undefined;
  readonly #options: CommonOptions;
  readonly #secrets: Secrets;
  readonly #inContext: InContext;
  #turn: { id: string; sink: EventSink } | undefined;
  #seq = 0;
  /** Spelling a time costs more than decoding a frame, so the events of one read from the agent share theirs. */
  #time: string | undefined;
  /** What `onEvent` has yet to hear. One event can set off another before that, which must not overtake it. */
  readonly #unheard: AgentEvent[] = [];
  /** Events from outside a turn that the next turn must still show. */
  #held: AgentEvent[] = [];
  #frame: JsonObject | undefined;
  #frameSize = 0;
  #frameIsClean = true;
  #frameIsReported = false;
  #listenerFailed = false;

  constructor(options: CommonOptions, secrets: Secrets, inContext: InContext) {
    this.#inContext = inContext;
    this.#options = options;
    this.#secrets = secrets;
  }

  /** Gives a turn every event up to its `result`. */
  attach(turnId: string, sink: EventSink): void {
    this.#turn = { id: turnId, sink };
    for (const event of this.#held.splice(0)) sink({ ...event, turnId } as TurnEvent, 0);
  }

  /** Turns one line of the agent's output into at least one event. Returns whether it was a frame. */
  receive(text: string, decode: (frame: JsonObject) => void, isPrivate?: (frame: JsonObject) => boolean): boolean {
    const frame = parseObject(text);
    if (frame !== undefined && isPrivate?.(frame)) {
      // The error could quote the frame.
      this.#decode(frame, decode, () => "it is a reply to a request of reins");
      this.publish({ type: "native" });
      return true;
    }
    this.#frameIsClean = !this.#secrets.occurIn(text);
    this.#frameSize = text.length;
    const { onFrame } = this.#options;
    if (onFrame) this.#guarded("onFrame", onFrame, this.#frameIsClean ? text : this.#secrets.mask(text));
    if (frame === undefined) {
      this.noise.add(`${text}\n`);
      this.publish({ type: "unparsed", text });
      return false;
    }
    this.#frame = frame;
    this.#frameIsReported = false;
    this.#decode(frame, decode, messageOf);
    if (!this.#frameIsReported) this.publish({ type: "native" });
    this.#frame = undefined;
    return true;
  }

  publish(draft: AgentEvent): void {
    const frame = this.#frame;
    this.#frame = undefined; // What a listener sets off does not come from this frame.
    // Deltas are nearly all of the traffic, and one from a clean frame needs no second look.
    const clean = frame !== undefined && this.#frameIsClean;
    const skipped =
      clean && (draft.type === "text_delta" || draft.type === "thinking_delta" || draft.type === "native");
    const event = shortLived(skipped ? draft : this.#secrets.maskOwn(draft));
    if (frame !== undefined) event.raw ??= clean ? frame : this.#secrets.mask(frame);
    const size = skipped ? this.#frameSize : Math.max(this.#frameSize, textLength(event));
    this.#frameSize = 0;
    this.#frameIsReported = true;

    const turn = this.#turn;
    if (event.type === "result") this.#turn = undefined;
    event.seq = ++this.#seq;
    event.at = this.#time ?? this.#readClock();
    this.tap?.(event);
    const { onEvent } = this.#options;
    if (onEvent) this.#unheard.push(event);
    if (turn !== undefined) {
      event.turnId = turn.id;
      turn.sink(event as TurnEvent, size, draft);
    } else if (event.type === "session_started" || (event.type === "warning" && this.#held.length < MOST_HELD_EVENTS)) {
      this.#held.push(event);
    }
    while (onEvent && this.#unheard.length > 0) this.#guarded("onEvent", onEvent, this.#unheard.shift() as AgentEvent);
    this.#frame = frame;
  }

  /** Publishes an event without its frame, which may hold half a secret. */
  publishBare(draft: AgentEvent): void {
    const frame = this.#frame;
    this.#frame = undefined;
    this.publish(draft);
    this.#frame = frame;
  }

  warn(words: Words): void {
    this.publish(warningOf(words));
  }

  skippedFrame(): void {
    this.warn(`The agent wrote a frame of more than ${MAX_FRAME_BYTES / 2 ** 20} MB, which was skipped.`);
  }

  /** The reading holds until the current read from the agent has been handled, which is also when the agent counts as active. */
  #readClock(): string {
    this.#time = new Date().toISOString();
    void Promise.resolve().then(() => {
      this.#time = undefined;
      this.lastActivity = performance.now();
    });
    return this.#time;
  }

  #decode(frame: JsonObject, decode: (frame: JsonObject) => void, describe: (error: unknown) => string): void {
    try {
      decode(frame);
    } catch (error) {
      this.warn(`A frame from the agent could not be decoded: ${describe(error)}`);
    }
  }

  /** A listener that throws must not take the reader down. Its first failure is reported. */
  #guarded<Value>(name: string, listener: (value: Value) => unknown, value: Value): void {
    try {
      const returned = this.#inContext(() => listener(value));
      if (returned instanceof Promise) returned.catch((error) => this.#reportListener(name, error));
    } catch (error) {
      this.#reportListener(name, error);
    }
  }

  #reportListener(name: string, error: unknown): void {
    if (this.#listenerFailed) return;
    this.#listenerFailed = true;
    this.warn(`Your ${name} function threw: ${messageOf(error)}`);
  }
}
