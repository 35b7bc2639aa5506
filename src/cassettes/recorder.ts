import { messageOf, ReinsError } from "../core/errors.ts";
import type { Endpoint, Host, HttpReply, HttpRequest, SendFrame, Terminal, TerminalRequest } from "../driver/host.ts";
import { type JsonObject, parseObject } from "../support/json.ts";
import type { FrameSink, Link, Mark } from "../core/link.ts";
import { onAbort } from "../support/waiting.ts";
import { asJson, type Entry, settled } from "./format.ts";

const LONG_PAUSE_MS = 2000;

type Save = (entries: Entry[], endpoints: string[]) => void;

/** A live link that notes all that passes in either direction, and saves it when it stops. */
export class Recorder implements Link {
  readonly ended: Promise<string>;
  readonly #live: Link;
  readonly #entries: Entry[] = [];
  readonly #endpoints: string[] = [];
  #save: Save | undefined;
  #arrivals: Promise<unknown> = Promise.resolve();
  #lastId = 0;
  #lastAt = performance.now();

  constructor(live: Link, start: JsonObject, save: Save) {
    this.#live = live;
    this.#save = save;
    this.#did("start", start);
    this.ended = live.ended.then((how) =>
      this.#arrive({ kind: "exit", value: { how, stderr: live.stderr } }, () => how),
    );
  }

  get stderr(): string {
    return this.#live.stderr;
  }

  async launch(request: Parameters<Link["launch"]>[0], output: FrameSink): Promise<SendFrame> {
    const send = await this.#live.launch(request, {
      onTooLong: output.onTooLong,
      onText: (text) => {
        const frame = parseObject(text);
        void this.#arrive({ kind: frame ? "frame" : "text", value: frame ?? text }, () => output.onText(text));
      },
    });
    return (frame) => {
      this.#did("send", frame);
      send(frame);
    };
  }

  async serve(handler: Parameters<Host["serve"]>[0]): Promise<Endpoint> {
    const endpoint = this.#endpoints.push("") - 1;
    const served = await this.#live.serve(async ({ path, body, signal }) => {
      const [id, hungUp] = [++this.#lastId, new AbortController()];
      const call: Entry = { kind: "call", value: asJson({ endpoint, path, body }), id };
      const answering = this.#arrive(call, () => handler({ path, body, signal: hungUp.signal }));
      onAbort(signal, () => void this.#arrive({ kind: "hangUp", value: true, id }, () => hungUp.abort()));
      const answer = await answering;
      this.#did("answer", answer, id);
      return answer;
    });
    this.#endpoints[endpoint] = served.url;
    return served;
  }

  http(request: HttpRequest): Promise<HttpReply> {
    const { method, path, body, onEvent } = request;
    const id = ++this.#lastId;
    this.#did("request", { method, path, body }, id);
    const noted = (data: string): void =>
      void this.#arrive({ kind: "event", value: parseObject(data) ?? data, id }, () => onEvent?.(data));
    return this.#live.http({ ...request, onEvent: onEvent && noted }).then(
      (reply) => {
        const { status, isJson, text } = reply;
        const json = isJson ? parseObject(`{"json":${text}}`) : undefined;
        return this.#arrive({ kind: "response", value: { status, ...(json ?? { text }) }, id }, () => reply);
      },
      (error: unknown) => this.#arrive({ kind: "failure", value: messageOf(error), id }, () => Promise.reject(error)),
    );
  }

  observe<Value>(name: string, read: () => Value): Value {
    try {
      const found = read();
      this.#did("observe", { name, found });
      return found;
    } catch (error) {
      const code = error instanceof ReinsError ? error.code : undefined;
      this.#did("observe", { name, thrown: { code, message: messageOf(error) } });
      throw error;
    }
  }

  mark(mark: Mark): undefined {
    if ("prompt" in mark) this.#did("prompt", mark.prompt);
    else this.#did("decision", mark.decision);
  }

  launchInTerminal(request: TerminalRequest): Promise<Terminal> {
    return this.#live.launchInTerminal(request);
  }

  privateFile(name: string, content: string): Promise<string> {
    return this.#live.privateFile(name, content);
  }

  setPaused(paused: boolean): void {
    this.#live.setPaused(paused);
  }

  async stop(): Promise<void> {
    this.#did("end", true);
    const [save, entries] = [this.#save, [...this.#entries]];
    this.#save = undefined;
    await this.#live.stop();
    await this.#arrivals;
    save?.(entries, this.#endpoints);
  }

  #did(kind: Entry["kind"], value: unknown, id?: number): void {
    const pause = performance.now() - this.#lastAt;
    // Between turns a replay waits as long as it takes.
    const afterMs = pause < LONG_PAUSE_MS || kind === "prompt" ? undefined : Math.ceil(pause / 1000) * 1000;
    this.#note({ kind, value: asJson(value), id, afterMs });
  }

  #arrive<Value>(entry: Entry, deliver: () => Value | Promise<Value>): Promise<Value> {
    const turn = this.#arrivals;
    this.#arrivals = turn.then(settled);
    return turn.then(() => {
      this.#note(entry);
      return deliver();
    });
  }

  #note(entry: Entry): void {
    this.#entries.push(entry);
    this.#lastAt = performance.now();
  }
}
