import { type ErrorCode, ReinsError } from "../../core/errors.ts";
import type { Connection, Host, Judge, Link, Note } from "../../driver/contract.ts";
import { isObject, type JsonObject, label, num, obj, str } from "../../support/json.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import type { FrameSink, HttpReply, HttpRequest } from "../../wire/shapes.ts";
import { judgedOtherwise } from "../playhead.ts";
import { Replay } from "../replay.ts";
import { startOfFormat1 } from "../start.ts";
import { asJson, type Entry } from "../tape.ts";
import { addressOf, CALLERS, emptyReplyTo, STOPS, withId } from "./dialects.ts";
import { isReworded, ownPartOf, ownValues, wasReader } from "./owned.ts";

const textOf = (value: unknown): string => str(value) ?? JSON.stringify(value);

function nameOf({ kind, value }: Pick<Entry, "kind" | "value">): string | undefined {
  const fields = obj(value);
  return kind === "request" ? `${label(fields.method)} ${label(fields.path)}` : addressOf(fields).name;
}

function httpReply(recorded: JsonObject): HttpReply {
  const [isJson, status = 0] = ["json" in recorded, num(recorded.status)];
  return { status, isJson, text: isJson ? JSON.stringify(recorded.json) : (str(recorded.text) ?? "") };
}

/**
 * Plays a cassette of format 1, which holds the wire, to today's driver. Only the caller's part of what the driver
 * sends is compared. The driver may make requests that the cassette lacks, and leave out ones that it has.
 */
export class WirePlayer extends Replay {
  readonly #handlers: Parameters<Link["serve"]>[0][] = [];
  /** The exchanges under way, by their ids in the cassette. */
  readonly #calls = new Map<unknown, AbortController>();
  readonly #requests = new Map<unknown, Pick<HttpRequest, "onEvent"> & { reply: Deferred<HttpReply> }>();
  /** The id that each recorded request on the pipe has this time. */
  readonly #ids = new Map<unknown, unknown>();
  readonly #callersTexts = new Set(this.subject.options.permissions?.deny);
  #output: FrameSink | undefined;
  #prompt: string | undefined;
  #hasStopped = false;
  #isControl = false;

  async open(host: Host): Promise<Connection> {
    void this.playhead.play();
    const live = await this.subject.driver.open(this.subject.driverOptions, { ...host, playsFormat1: true });
    const control: Connection["control"] = (method, params) => {
      this.#isControl = true;
      const reply = live.control(method, params);
      this.#isControl = false;
      return reply;
    };
    return Object.assign(Object.create(live), { control });
  }

  note({ kind, value, sent }: Note): Promise<void> | undefined {
    if (kind === "prompt") {
      [this.#prompt, this.#hasStopped] = [sent, false];
      this.playhead.take(kind, value.text, this.playhead.due(kind), (entry) => {
        const { text, schema } = ownPartOf(label(entry.value));
        return [
          ...this.differences(text, value.text),
          ...this.differences(
            { schema },
            { schema: sent?.includes(JSON.stringify(value.schema)) || schema ? value.schema : undefined },
          ),
        ];
      });
    }
    if (kind !== "decision") return undefined;
    const { callId, tool, verdict, reason } = value;
    if (typeof reason === "string") this.#callersTexts.add(reason);
    // The frames that came while it was being made come first again.
    return this.playhead.reach(this.take(kind, { callId, tool, verdict }, this.decisionsOn(callId)));
  }

  /** The format holds no rules, so they are applied again, with the commands that then counted as reading. */
  judge: Judge = async (step, call, evaluate) => {
    const wasDenied = step !== "denial" && obj(this.decisionsOn(call.callId)[0]?.value).verdict === "deny";
    const today = await evaluate(call);
    const then = await evaluate({ ...call, isReader: wasReader });
    // A reader may have gained a flag.
    const { decision, by } = obj(then);
    const judgement =
      wasDenied && decision === "allow" && by === "mode" ? await evaluate({ ...call, isReader: () => false }) : then;
    const gist = (one: unknown): unknown => (typeof one === "string" ? "deny" : obj(one).decision);
    if (gist(judgement) !== gist(today)) this.context.warn(judgedOtherwise(call));
    return judgement;
  };

  override launch: Link["launch"] = async (_request, output) => {
    this.#output = output;
    this.take("start", startOfFormat1(this.subject));
    return (frame) => this.#send(asJson(frame));
  };

  override serve: Link["serve"] = async (handler) => ({
    url: "http://127.0.0.1:0",
    token: `replayed-token-${this.#handlers.push(handler)}`,
  });

  override privateFile: Link["privateFile"] = async (name) => name;

  override http: Link["http"] = async ({ method, path, body, onEvent }) => {
    const request = { kind: "request", value: asJson({ method, path, body }) };
    const entry = this.#takeRequest(request);
    if (entry !== "unrecorded") {
      const reply = deferred<HttpReply>();
      if (entry !== undefined) this.#requests.set(entry.id, { reply, onEvent });
      return reply.promise;
    }
    const { id } = this.#anyLike(request) ?? {};
    const earlier = this.tape.entries.find((one) => one.kind === "response" && one.id === id);
    return httpReply(obj(this.restored(earlier?.value ?? { status: 200, json: {} })));
  };

  override observe = <Value>(name: string, read: () => Value): Value => {
    const entry = this.playhead.due("observe").find(({ value }) => obj(value).name === name);
    if (entry === undefined) return read();
    const { found, thrown } = obj(this.restored(this.playhead.pass(entry).value));
    if (thrown === undefined) return found as Value;
    const [code, message = ""] = [str(obj(thrown).code), str(obj(thrown).message)];
    throw code === undefined ? new Error(message) : new ReinsError(code as ErrorCode, message);
  };

  protected isOptional(entry: Entry): boolean {
    if (entry.kind !== "send" && entry.kind !== "request") return entry.kind === "observe";
    const name = nameOf(entry);
    return name !== undefined && !CALLERS.test(name);
  }

  protected deliver({ kind, id, value: recorded }: Entry): void {
    const value = this.restored(recorded);
    const fields = obj(value);
    switch (kind) {
      case "call": {
        const hungUp = new AbortController();
        this.#calls.set(id, hungUp);
        const request = { path: str(fields.path) ?? "/", body: obj(fields.body), signal: hungUp.signal };
        const answers = (): Entry[] => this.playhead.due("answer").filter((one) => one.id === id);
        return void this.#handlers[num(fields.endpoint) ?? 0]?.(request).then(
          (answer) => this.#takeOwned("answer", asJson(answer), answers()),
          () => {},
        );
      }
      case "hangUp":
        return this.#calls.get(id)?.abort();
      case "event":
        return this.#requests.get(id)?.onEvent?.(textOf(value));
      case "response":
        return this.#requests.get(id)?.reply.resolve(httpReply(fields));
      case "failure":
        return this.#requests.get(id)?.reply.reject(new Error(textOf(value)));
      default: {
        const { name, id: answered } = addressOf(fields);
        if (name !== undefined || answered === undefined) return this.#output?.onText(textOf(value));
        // The reply to a request that was not made this time could pass for that of another.
        if (this.#ids.has(answered)) this.#output?.onText(textOf(withId(fields, this.#ids.get(answered))));
      }
    }
  }

  #send(frame: JsonObject): void {
    const { name, id } = addressOf(frame);
    if (name === undefined) {
      const isSame = ({ value }: Entry): boolean =>
        addressOf(obj(value)).name === undefined && addressOf(obj(value)).id === id;
      return void this.#takeOwned("frame", frame, this.playhead.due("send").filter(isSame));
    }
    const request = { kind: "send", value: frame };
    const entry = this.#takeRequest(request);
    if (id === undefined || entry === undefined) return;
    if (entry !== "unrecorded") return void this.#ids.set(addressOf(obj(entry.value)).id, id);
    const { id: earlierId = Symbol() } = addressOf(obj(this.#anyLike(request)?.value));
    const isItsReply = ({ kind, value }: Entry): boolean =>
      kind === "frame" && addressOf(obj(value)).name === undefined && addressOf(obj(value)).id === earlierId;
    const reply = obj(this.restored(this.tape.entries.find(isItsReply)?.value ?? emptyReplyTo(frame)));
    // The driver has yet to note that it waits for one.
    setImmediate(() => this.#output?.onText(textOf(withId(reply, id))));
  }

  #anyLike(request: Pick<Entry, "kind" | "value">): Entry | undefined {
    return this.tape.entries.find((one) => one.kind === request.kind && nameOf(one) === nameOf(request));
  }

  #takeRequest({ kind, value }: Pick<Entry, "kind" | "value">): Entry | "unrecorded" | undefined {
    const name = nameOf({ kind, value }) ?? "";
    const candidates = this.playhead.due(kind).filter((one) => nameOf(one) === name);
    const isRepeat = STOPS.test(name) && this.#hasStopped;
    this.#hasStopped ||= STOPS.test(name);
    if (candidates.length === 0 && !this.#isControl && (isRepeat || !CALLERS.test(name))) return "unrecorded";
    const what = kind === "send" ? "frame" : kind;
    if (!this.#isControl) return this.#takeOwned(what, value, candidates);
    const bare = (request: unknown): unknown => ({ ...obj(request), id: undefined, request_id: undefined });
    return this.playhead.take(what, value, candidates, (one) => this.differences(bare(one.value), bare(value)));
  }

  #takeOwned(what: string, actual: unknown, candidates: Entry[]): Entry | undefined {
    const now = ownValues(actual);
    // The prompt has been compared already, without the words of reins.
    const prompts = this.#prompt === undefined ? [] : [this.#prompt, JSON.stringify(this.#prompt)];
    const isPrompt = (value: unknown): boolean =>
      value === prompts[0] || (str(value)?.includes(prompts[1] ?? "\0") ?? false);
    return this.playhead.take(what, actual, candidates, (entry) => {
      const then = ownValues(entry.value);
      const paths = new Set([
        ...then.keys(),
        ...[...now].flatMap(([at, one]) => (isObject(one) || /(data|url)$/.test(at) ? at : [])),
      ]);
      return [...paths].flatMap((at) => {
        const [was, is] = [then.get(at), now.get(at)];
        if (is !== undefined && isPrompt(is)) return [];
        return isReworded(was, is, this.#callersTexts) ? [] : this.differences({ [at]: was }, { [at]: is });
      });
    });
  }
}
