import { type ErrorCode, ReinsError } from "../core/errors.ts";
import type { Endpoint, Host, HttpReply, HttpRequest, SendFrame } from "../driver/host.ts";
import { type JsonObject, num, obj, str } from "../support/json.ts";
import type { FrameSink, Link, Mark } from "../core/link.ts";
import { type Deferred, deferred } from "../support/waiting.ts";
import type { Entry, Tape } from "./format.ts";
import { type Machine, restore } from "./privacy/placeholders.ts";
import { type PlayContext, Playhead } from "./playhead.ts";

export type ReplayContext = PlayContext;

const textOf = (value: unknown): string => str(value) ?? JSON.stringify(value);

/** A link that starts nothing, and gives the driver what a cassette holds. */
export class Replayer implements Link {
  stderr = "";
  readonly #ended = deferred<string>();
  readonly #playhead: Playhead;
  readonly #machine: Machine;
  readonly #start: JsonObject;
  readonly #handlers: Parameters<Host["serve"]>[0][] = [];
  /** The exchanges under way, by their ids in the cassette. */
  readonly #calls = new Map<unknown, AbortController>();
  readonly #requests = new Map<unknown, Pick<HttpRequest, "onEvent"> & { reply: Deferred<HttpReply> }>();
  #output: FrameSink | undefined;

  constructor(tape: Tape & { path: string }, start: JsonObject, machine: Machine, context: ReplayContext) {
    this.#machine = machine;
    this.#start = start;
    this.#playhead = new Playhead(tape, machine, context, (entry) => this.#deliver(entry));
  }

  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  async launch(_request: unknown, output: FrameSink): Promise<SendFrame> {
    this.#output = output;
    this.#playhead.take("start", this.#start);
    return (frame) => void this.#playhead.take("send", frame);
  }

  async serve(handler: Parameters<Host["serve"]>[0]): Promise<Endpoint> {
    return { url: "http://127.0.0.1:0", token: `replayed-token-${this.#handlers.push(handler)}` };
  }

  http({ method, path, body, onEvent }: HttpRequest): Promise<HttpReply> {
    const reply = deferred<HttpReply>();
    const entry = this.#playhead.take("request", { method, path, body });
    if (entry === undefined) reply.reject(new Error("the cassette has no such request"));
    else this.#requests.set(entry.id, { reply, onEvent });
    return reply.promise;
  }

  observe<Value>(name: string): Value {
    const entry = this.#playhead.take("observe", { name });
    if (entry === undefined) throw new Error(`The cassette has no ${name}.`);
    const { found, thrown } = obj(restore(entry.value, this.#machine));
    if (thrown === undefined) return found as Value;
    const [code, message = ""] = [str(obj(thrown).code), str(obj(thrown).message)];
    throw code === undefined ? new Error(message) : new ReinsError(code as ErrorCode, message);
  }

  mark(mark: Mark): Promise<void> | undefined {
    if ("prompt" in mark) return void this.#playhead.take("prompt", mark.prompt);
    // The frames that came while it was being made come first again.
    return this.#playhead.reach(this.#playhead.take("decision", mark.decision));
  }

  async launchInTerminal(): Promise<never> {
    throw new ReinsError("unsupported", "A terminal cannot be replayed.");
  }

  async privateFile(name: string): Promise<string> {
    return name;
  }

  setPaused(paused: boolean): void {
    this.#playhead.setPaused(paused);
  }

  async stop(): Promise<void> {
    this.#playhead.stop();
    for (const { reply } of this.#requests.values()) reply.reject(new Error("the replay has ended"));
  }

  #deliver({ kind, id, value: recorded }: Entry): void {
    const value = restore(recorded, this.#machine);
    const fields = obj(value);
    switch (kind) {
      case "exit":
        this.stderr = str(fields.stderr) ?? "";
        return this.#ended.resolve(str(fields.how) ?? "exited");
      case "call": {
        const hungUp = new AbortController();
        this.#calls.set(id, hungUp);
        const request = { path: str(fields.path) ?? "/", body: obj(fields.body), signal: hungUp.signal };
        return void this.#handlers[num(fields.endpoint) ?? 0]?.(request).then(
          (answer) => this.#playhead.take("answer", answer, id),
          () => {},
        );
      }
      case "hangUp":
        return this.#calls.get(id)?.abort();
      case "event":
        return this.#requests.get(id)?.onEvent?.(textOf(value));
      case "response": {
        const [isJson, status = 0] = ["json" in fields, num(fields.status)];
        const text = isJson ? JSON.stringify(fields.json) : (str(fields.text) ?? "");
        return this.#requests.get(id)?.reply.resolve({ status, isJson, text });
      }
      case "failure":
        return this.#requests.get(id)?.reply.reject(new Error(textOf(value)));
      default:
        return this.#output?.onText(textOf(value));
    }
  }
}
