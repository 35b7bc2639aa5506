import { messageOf } from "../core/errors.ts";
import type { AgentEvent } from "../core/events.ts";
import { type JsonObject, parseObject } from "../support/json.ts";
import type { CommonOptions } from "../core/options.ts";
import type { Secrets } from "./secrets.ts";

/** Takes a turn's events. `size` is the length of the frame behind one. */
export type EventSink = (event: AgentEvent, size: number) => void;

const MOST_HELD_EVENTS = 100;

/** The one way out for a session's events. It ties each to its frame, masks secrets, and hands it to the listeners. */
export class EventStream {
  /** When the agent last did anything, by `performance.now()`. */
  lastActivity = 0;
  readonly #options: CommonOptions;
  readonly #secrets: Secrets;
  #sink: EventSink | undefined;
  /** Events from outside a turn that the next turn must still show. */
  #held: AgentEvent[] = [];
  #frame: JsonObject | undefined;
  #frameSize = 0;
  #frameIsClean = true;
  #frameIsReported = false;
  #listenerFailed = false;

  constructor(options: CommonOptions, secrets: Secrets) {
    this.#options = options;
    this.#secrets = secrets;
  }

  attach(sink: EventSink): void {
    this.#sink = sink;
    for (const event of this.#held.splice(0)) sink(event, 0);
  }

  detach(): void {
    this.#sink = undefined;
  }

  /** Turns one line of the agent's output into at least one event. Returns whether it was a frame. */
  receive(text: string, decode: (frame: JsonObject) => void, isPrivate?: (frame: JsonObject) => boolean): boolean {
    const frame = parseObject(text);
    if (frame !== undefined && isPrivate?.(frame)) {
      decode(frame);
      this.publish({ type: "native" });
      return true;
    }
    this.#frameIsClean = !this.#secrets.occurIn(text);
    this.#frameSize = text.length;
    const { onFrame } = this.#options;
    if (onFrame) this.#guarded("onFrame", onFrame, this.#frameIsClean ? text : this.#secrets.mask(text));
    if (frame === undefined) {
      this.publish({ type: "unparsed", text });
      return false;
    }
    this.#frame = frame;
    this.#frameIsReported = false;
    try {
      decode(frame);
    } catch (error) {
      this.publish({ type: "warning", message: `A frame from the agent could not be decoded: ${messageOf(error)}` });
    }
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
    const event = skipped ? draft : this.#secrets.mask(draft);
    if (frame !== undefined) event.raw ??= clean ? frame : this.#secrets.mask(frame);
    const size = this.#frameSize;
    this.#frameSize = 0;
    this.#frameIsReported = true;
    this.lastActivity = performance.now();

    if (this.#sink !== undefined) this.#sink(event, size);
    else if (event.type === "session_started" || (event.type === "warning" && this.#held.length < MOST_HELD_EVENTS)) {
      this.#held.push(event);
    }
    const { onEvent } = this.#options;
    if (onEvent) this.#guarded("onEvent", onEvent, event);
    this.#frame = frame;
  }

  /** A listener that throws must not take the reader down. Its first failure is reported. */
  #guarded<Value>(name: string, listener: (value: Value) => unknown, value: Value): void {
    try {
      const returned = listener(value);
      if (returned instanceof Promise) returned.catch((error) => this.#reportListener(name, error));
    } catch (error) {
      this.#reportListener(name, error);
    }
  }

  #reportListener(name: string, error: unknown): void {
    if (this.#listenerFailed) return;
    this.#listenerFailed = true;
    this.publish({ type: "warning", message: `Your ${name} function threw: ${messageOf(error)}` });
  }
}
