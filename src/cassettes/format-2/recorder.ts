import { ReinsError } from "../../core/errors.ts";
import type { Connection, GateContext, Host, Judge, Link, NativeCall, Note } from "../../driver/contract.ts";
import { messageOf, toFailure } from "../../support/errors.ts";
import { compact, type JsonObject } from "../../support/json.ts";
import { textIn } from "../../support/problems.ts";
import { onAbort } from "../../support/waiting.ts";
import { Relay } from "../relay.ts";
import { type Subject, startOf } from "../start.ts";
import { asJson, type Entry } from "../tape.ts";
import { REQUESTS, requestOf, SHAPES, type Shape } from "./entries.ts";

const LONG_PAUSE_MS = 2000;

type Save = (entries: Entry[], endpoints: string[]) => void;
type Decode = (frame: JsonObject) => void;

/** Notes all that passes between a session and its driver, and saves it when the session ends. */
export class Recorder extends Relay {
  readonly #subject: Subject;
  readonly #entries: Entry[] = [];
  readonly #endpoints: string[] = [];
  /** What the policy has said of each call that is being decided. */
  readonly #judged = new Map<unknown, unknown[]>();
  #save: Save | undefined;
  #connection: Connection | undefined;
  #info = "";
  #inFrame = false;
  #lastId = 0;
  #lastAt = performance.now();

  constructor(live: Link, subject: Subject, save: Save) {
    super(live);
    this.#subject = subject;
    this.#save = save;
    void live.ended.then((how) => this.#heard("exit", { how, stderr: live.stderr }));
  }

  async open(host: Host): Promise<Connection> {
    const { driver, driverOptions, policy } = this.#subject;
    const opening = async (): Promise<void> => {
      this.#connection = await driver.open(driverOptions, this.#watched(host));
    };
    await this.#request("start", startOf(this.#subject), opening);
    const live = this.#connection as Connection;
    const requests = REQUESTS.flatMap((method) => {
      const send = live[method] as ((...args: unknown[]) => Promise<unknown>) | undefined;
      const noted = (...args: unknown[]): Promise<unknown> =>
        this.#request("request", requestOf(method, args, policy.mode), async () => send?.(...args));
      // The mode is the policy's too, so a change counts on a driver that takes no notice of it.
      return send || method === "setMode" ? [[method, noted]] : [];
    });
    return Object.assign(Object.create(live), Object.fromEntries(requests));
  }

  note({ kind, value }: Note): undefined {
    this.#did(kind, { ...value, judged: this.#judged.get(value.callId) });
    this.#judged.delete(value.callId);
  }

  judge: Judge = async (_, call, evaluate) => {
    const judgement = await evaluate(call);
    this.#judged.set(call.callId, [...(this.#judged.get(call.callId) ?? []), judgement ?? null]);
    return judgement;
  };

  override serve: Link["serve"] = async (handler) => {
    const endpoint = await this.live.serve(handler);
    this.#endpoints.push(endpoint.url);
    return endpoint;
  };

  override stop = async (): Promise<void> => {
    this.#did("end", true);
    const [save, entries] = [this.#save, [...this.#entries]];
    this.#save = undefined;
    await this.live.stop();
    save?.(entries, this.#endpoints);
  };

  /** The host, with everything noted that the driver tells it or asks of it. */
  #watched(host: Host): Host {
    const { process, events, calls, user } = host;
    const asked = (ask: Shape<"ask">, signal?: AbortSignal): void => {
      const id = signal && ++this.#lastId;
      this.#heard("ask", SHAPES.ask.parse(ask), id);
      onAbort(signal, () => this.#heard("withdraw", true, id));
    };
    const gated = (
      purpose: "gate" | "approval",
      call: NativeCall,
      context: GateContext = {},
    ): [NativeCall, GateContext] => {
      asked({ for: purpose, call, context }, context.signal);
      return [call, context];
    };
    return {
      ...host,
      process: {
        ...process,
        launch: (request) =>
          process.launch({
            ...request,
            onFrame: (frame) => this.#frame(frame, request.onFrame, request.isPrivate?.(frame)),
            onText: (line) => {
              this.#heard("text", line);
              request.onText?.(line);
            },
          }),
        lose: (message) => {
          this.#heard("lost", message);
          process.lose(message);
        },
      },
      events: {
        ...events,
        emit: (event) => {
          this.#heard("event", SHAPES.event.parse(event));
          events.emit(event);
        },
        warn: (words) => {
          this.#heard("event", { type: "warning", message: textIn(words) });
          events.warn(words);
        },
        receive: (text, onFrame) =>
          events.receive(text, (frame) => this.#frame(frame, onFrame)) || !this.#heard("text", text),
      },
      calls: {
        ...calls,
        gate: (call, context) => calls.gate(...gated("gate", call, context)),
        approve: (call, context) => calls.approve(...gated("approval", call, context)),
        callTool: (name, input, signal, callId) => {
          asked({ for: "tool", name, input, callId }, signal);
          return calls.callTool(name, input, signal, callId);
        },
        mayCallModel: () => {
          asked({ for: "budget" });
          return calls.mayCallModel();
        },
      },
      user: {
        ask: (questions, signal) => {
          asked({ for: "question", questions }, signal);
          return user.ask(questions, signal);
        },
        elicit: (request, signal) => {
          asked({ for: "elicitation", ...request }, signal);
          return user.elicit(request, signal);
        },
        showDialog: (request, signal) => {
          asked({ for: "dialog", ...request }, signal);
          return user.showDialog(request, signal);
        },
      },
    };
  }

  #frame(frame: JsonObject, decode: Decode, isPrivate = false): void {
    if (isPrivate) this.#heard("event", { type: "native" });
    else this.#heard("frame", frame);
    this.#inFrame = !isPrivate;
    try {
      decode(frame);
    } finally {
      this.#inFrame = false;
    }
  }

  async #request<Value>(kind: string, request: object, send: () => Promise<Value>): Promise<Value> {
    const id = ++this.#lastId;
    this.#did(kind, request, id);
    try {
      const reply = await send();
      this.#heard("reply", reply, id);
      return reply;
    } catch (error) {
      const failure = error instanceof ReinsError ? toFailure(error) : { message: messageOf(error) };
      this.#heard("failure", SHAPES.failure.parse(failure), id);
      throw error;
    }
  }

  #did(kind: string, value: unknown, id?: number): void {
    const pause = performance.now() - this.#lastAt;
    // Between turns a replay waits as long as it takes.
    const afterMs = pause < LONG_PAUSE_MS || kind === "prompt" ? undefined : Math.ceil(pause / 1000) * 1000;
    this.#add({ kind, value, id, afterMs });
  }

  #heard(kind: string, value: unknown, id?: number): true {
    this.#add({ kind, value, id, inFrame: this.#inFrame || undefined });
    return true;
  }

  #add(entry: Entry): void {
    const info = this.#connection && { ...this.#connection.info, transcriptPath: this.#connection.transcriptPath };
    if (info !== undefined && JSON.stringify(info) !== this.#info) {
      this.#info = JSON.stringify(info);
      this.#entries.push(compact({ kind: "info", value: asJson(info), inFrame: entry.inFrame }));
    }
    this.#entries.push(compact({ ...entry, value: asJson(entry.value) }));
    this.#lastAt = performance.now();
  }
}
