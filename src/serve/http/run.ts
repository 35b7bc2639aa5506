import { after, deferred } from "../../support/waiting.ts";
import { Refusal } from "./refusal.ts";

/** One event of AG-UI 1.0. */
export type WireEvent = { type: string } & Record<string, unknown>;

/** How much of a run is kept for clients that come late or read slowly, in characters. */
const MOST_KEPT = 8 * 2 ** 20;
/** What a kept event costs beside its text. */
const OVERHEAD = 64;
const MOST_PER_WRITE = 64 * 2 ** 10;
/** Proxies, and Node's own `fetch`, cut a stream that stays silent. */
const HEARTBEAT_MS = 15_000;

const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

const unnumbered = (event: WireEvent): string => `data: ${JSON.stringify(event)}\n\n`;
const GAP = unnumbered({ type: "CUSTOM", name: "reins.gap", value: {} });
const FELL_BEHIND = unnumbered({
  type: "RUN_ERROR",
  code: "fell_behind",
  message:
    "This client is too far behind, and the next events are gone. The run was not stopped: watch it anew, without Last-Event-ID.",
});

interface Frame {
  text: string;
  /** The run, message, call or subagent that the event starts or ends. */
  span: string | undefined;
  isStart: boolean;
  /** A stream cannot begin with it. */
  isInsideCall: boolean;
}

/** A run's numbered events, for any number of clients. A client is only a place in them, so one that stalls holds nothing. */
export class Run {
  readonly threadId: string;
  readonly id: string;
  size = 0;
  readonly #ended = deferred();
  readonly ended = this.#ended.promise;
  #hasEnded = false;
  readonly #frames = new Map<number, Frame>();
  #lastId = 0;
  /** The dropped events that started something which is still open. A stream that begins after them needs them. */
  readonly #stillOpen = new Map<string, string>();
  readonly #waiting = new Set<() => void>();

  constructor(threadId: string, id: string) {
    this.threadId = threadId;
    this.id = id;
    this.push({ type: "RUN_STARTED", threadId, runId: id });
  }

  push(event: WireEvent): void {
    const [, kind, edge] = /^(.+)_(START|END|FINISHED)(?:ED)?$/.exec(event.type) ?? [];
    // Joining makes a flat string. A template would keep its pieces, which take more room.
    const text = ["id: ", ++this.#lastId, "\n", unnumbered(event)].join("");
    this.#frames.set(this.#lastId, {
      text,
      span: kind && `${kind} ${event.messageId ?? event.toolCallId ?? event.subagentRunId}`,
      isStart: edge === "START",
      isInsideCall: event.type === "TOOL_CALL_ARGS" || event.type === "TOOL_CALL_END",
    });
    this.size += text.length + OVERHEAD;
    while (this.#frames.size > 1 && (this.size > MOST_KEPT || this.#frames.get(this.#dropped + 1)?.isInsideCall))
      this.#dropOldest();
    for (const wake of this.#waiting) wake();
  }

  /** `event` is the `RUN_FINISHED` or `RUN_ERROR`. */
  end(event: WireEvent): void {
    this.#hasEnded = true;
    this.push(event.type === "RUN_FINISHED" ? { ...event, threadId: this.threadId, runId: this.id } : event);
    this.#ended.resolve();
  }

  /** Frees the events, which a stalled client would otherwise keep alive. */
  forget(): void {
    this.#frames.clear();
  }

  /** The events after the one that `Last-Event-ID` names, or all. */
  respond(lastEventId: string | null): Response {
    let place = Number(lastEventId);
    if (!/^\d*$/.test(lastEventId ?? "") || place > this.#lastId)
      throw new Refusal("invalid_request", "Last-Event-ID names no event of this run. Leave it out to get them all.");
    // This status tells an EventSource not to come back.
    if (this.#hasEnded && place === this.#lastId) return new Response(null, { status: 204 });
    const client: { wake?: () => void; hasLeft?: true } = {};
    const take = (): string => {
      let text = "";
      if (place === 0 && this.#dropped > 0 && this.#frames.size > 0)
        [text, place] = [[...this.#stillOpen.values(), GAP].join(""), this.#dropped];
      if (place < this.#dropped) return FELL_BEHIND;
      while (place < this.#lastId && text.length < MOST_PER_WRITE) text += this.#frames.get(++place)?.text;
      return text || ": waiting\n\n";
    };
    const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (place === this.#lastId) await this.#change(client);
      if (client.hasLeft) return;
      const text = take();
      stream.enqueue(Buffer.from(text));
      if (text === FELL_BEHIND || (this.#hasEnded && place === this.#lastId)) stream.close();
    };
    const cancel = (): void => {
      client.hasLeft = true;
      client.wake?.();
    };
    return new Response(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), { headers: HEADERS });
  }

  get #dropped(): number {
    return this.#lastId - this.#frames.size;
  }

  #dropOldest(): void {
    const id = this.#dropped + 1;
    const { text, span, isStart } = this.#frames.get(id) as Frame;
    this.#frames.delete(id);
    this.size -= text.length + OVERHEAD;
    if (span === undefined) return;
    if (isStart) this.#stillOpen.set(span, text.slice(text.indexOf("\n") + 1));
    else this.#stillOpen.delete(span);
  }

  /** Resolves at the next event, when a heartbeat is due, or when the client's `wake` is called. */
  #change(client: { wake?: () => void }): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        cancelTimer();
        resolve();
      };
      const cancelTimer = after(HEARTBEAT_MS, wake);
      client.wake = wake;
      this.#waiting.add(wake);
    });
  }
}
