import { ReinsError } from "../../core/errors.ts";
import type { Connection, Host, Judge, Note } from "../../driver/contract.ts";
import { obj, str } from "../../support/json.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import { judgedOtherwise } from "../playhead.ts";
import { Replay } from "../replay.ts";
import { startOf } from "../start.ts";
import { asJson, type Entry } from "../tape.ts";
import { REQUESTS, requestOf, type Shape } from "./entries.ts";

/** These only read, so a replay may leave them out. */
const READS = /^(contextUsage|listModels|reportsCost)$/;

/** What a judgement decides, without its wording. */
const gistOf = (judgement: unknown): unknown => (typeof judgement === "string" ? "deny" : obj(judgement).decision);

/** Plays a cassette of format 2 in the place of the driver. */
export class SessionPlayer extends Replay {
  readonly #replies = new Map<unknown, Deferred<unknown>>();
  readonly #asks = new Map<unknown, AbortController>();
  /** The entries that came from each frame. */
  readonly #framed = new Map<Entry | undefined, Entry[]>();
  #info: Shape<"info"> = { sessionId: "" };
  #host: Host | undefined;

  async open(host: Host): Promise<Connection> {
    this.#host = host;
    let frame: Entry[] = [];
    for (const entry of this.tape.entries) {
      if (entry.inFrame) frame.push(entry);
      else if (entry.kind === "frame") frame = this.#framed.set(entry, []).get(entry) ?? [];
    }
    for (const [key, value] of Object.entries(obj(this.subject.driverOptions.native)))
      if (typeof value === "function") this.context.warn(`A replay does not call native.${key}.`);
    const start = startOf(this.subject);
    // With a program of the caller's choice, the arguments say how to start it, and a replay starts nothing.
    const { driver, options } = this.subject;
    if (!driver.program && !options.args) start.args = obj(this.tape.entries[0]?.value).args;
    const started = this.#reply(this.take("start", start));
    void this.playhead.play();
    await started;
    const requests = REQUESTS.map((method) => [method, (...args: unknown[]) => this.#request(method, args)]);
    const player = this;
    return {
      ...Object.fromEntries(requests),
      get info() {
        return player.#info;
      },
      get transcriptPath() {
        return player.#info.transcriptPath;
      },
      ready: () => this.playhead.moving.cleared(),
    };
  }

  note({ kind, value }: Note): Promise<void> | undefined {
    const actual = asJson(value);
    const candidates = kind === "decision" ? this.decisionsOn(value.callId) : this.playhead.due(kind);
    const entry = this.playhead.take(kind, actual, candidates, (one) => {
      const { judged, ...recorded } = obj(one.value);
      // Whether an answer comes just before a stop or just after it is a matter of timing.
      if (recorded.withdrawn || actual.withdrawn) return [];
      return this.differences(recorded, actual);
    });
    // The frames that came while it was being made come first again.
    return kind === "decision" ? this.playhead.reach(entry) : undefined;
  }

  waitedOut(): boolean {
    return obj(this.playhead.due("prompt")[0]?.value).continues === true;
  }

  /** The options are known to be the recorded ones, so where the policy now says otherwise, reins has changed. */
  judge: Judge = async (step, call, evaluate) => {
    const today = await evaluate(call);
    const judged = obj(this.decisionsOn(call.callId)[0]?.value).judged;
    if (!Array.isArray(judged) || judged.length === 0) return today;
    const recorded = (this.restored(judged.shift()) ?? undefined) as typeof today;
    if (step === "suggestions") return Array.isArray(recorded) ? recorded : today;
    if (gistOf(recorded) === gistOf(today)) return today;
    this.context.warn(judgedOtherwise(call));
    return recorded;
  };

  protected isOptional({ kind, value }: Entry): boolean {
    return kind === "request" && READS.test(str(obj(value).method) ?? "");
  }

  protected deliver(entry: Entry): void {
    if (!entry.inFrame) this.#play(entry);
  }

  #play(entry: Entry): void {
    const { events, process } = this.#host as Host;
    const { kind, id } = entry;
    const value = this.restored(entry.value);
    switch (kind) {
      case "frame":
        return void events.receive(JSON.stringify(value), () => {
          for (const one of this.#framed.get(entry) ?? []) this.#play(one);
        });
      case "text":
        return void events.receive(value as string, () => {});
      case "event":
        return events.emit(value as Shape<"event">);
      case "info":
        this.#info = value as Shape<"info">;
        return;
      case "ask":
        return void this.#ask(value as Shape<"ask">, this.#asks.set(id, new AbortController()).get(id)?.signal);
      case "withdraw":
        return this.#asks.get(id)?.abort();
      case "reply":
        return this.#replies.get(id)?.resolve(value);
      case "failure": {
        const { code, message, retryable, retryAt } = value as Shape<"failure">;
        const details = { retryable, retryAt: retryAt === undefined ? undefined : new Date(retryAt) };
        return this.#replies.get(id)?.reject(code ? new ReinsError(code, message, details) : new Error(message));
      }
      case "lost":
        return process.lose(value as string);
    }
  }

  #ask(ask: Shape<"ask">, signal: AbortSignal | undefined): Promise<unknown> {
    const { calls, user } = this.#host as Host;
    switch (ask.for) {
      case "gate":
      case "approval":
        return calls[ask.for === "gate" ? "gate" : "approve"](ask.call, { ...ask.context, signal });
      case "tool":
        return calls.callTool(ask.name, ask.input, signal, ask.callId);
      case "budget":
        return calls.mayCallModel();
      case "question":
        return user.ask(ask.questions, signal);
      case "elicitation":
        return user.elicit({ server: ask.server, message: ask.message, schema: ask.schema, url: ask.url }, signal);
      case "dialog":
        return user.showDialog({ kind: ask.kind, payload: ask.payload }, signal);
    }
  }

  async #request(method: string, args: unknown[]): Promise<unknown> {
    const candidates = this.playhead.due("request").filter(({ value }) => obj(value).method === method);
    if (method === "reportsCost" && candidates.length === 0) return undefined;
    return this.#reply(this.take("request", asJson(requestOf(method, args, this.subject.policy.mode)), candidates));
  }

  /** After a divergence it never settles: the session's end fails whoever waits. */
  #reply(request: Entry | undefined): Promise<unknown> {
    const reply = deferred<unknown>();
    if (request !== undefined) this.#replies.set(request.id, reply);
    return reply.promise;
  }
}
