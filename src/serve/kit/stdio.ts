import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Problem } from "../../index.ts";
import { isObject, type JsonObject, toJson } from "../../support/json.ts";
import { onAbort } from "../../support/waiting.ts";
import { lines } from "../../wire/framing.ts";
import { INVALID_REQUEST, PARSE_ERROR } from "../../wire/rpc.ts";

/** Room for a prompt with two images of the largest size, as base64. */
const MOST_MEGABYTES = 64;

/** What a server on stdio is given by the program that runs it. */
export interface Stdio {
  input: Readable;
  output: Writable;
  /** Stops the server. */
  signal: AbortSignal;
  /** Takes a line for the operator. */
  log(line: string): void;
  /** A message of the library's, in the words by which the operator set the options. */
  reword(problem: Omit<Problem, "option">): string;
}

/** JSON-RPC messages to and from one client, one to a line. */
export class Channel {
  readonly #stdio: Stdio;
  readonly #ended = new AbortController();
  /** Fires when the client has left, or the server is stopped. */
  readonly ended: AbortSignal = this.#ended.signal;
  #draining: Promise<unknown> | undefined;

  constructor(stdio: Stdio) {
    this.#stdio = stdio;
  }

  send = (frame: JsonObject): void => {
    const { output } = this.#stdio;
    if (output.writable) output.write(lines.wrap(toJson(frame)));
  };

  /** Resolves once the client has caught up with what was sent, or has left. */
  async drained(): Promise<void> {
    const { output } = this.#stdio;
    if (!output.writableNeedDrain) return;
    this.#draining ??= once(output, "drain", { signal: this.ended }).catch(() => {});
    await this.#draining;
    this.#draining = undefined;
  }

  /** Hands over each message, and resolves at the end. A line that is no message gets an error reply. */
  async read(receive: (frame: JsonObject) => void): Promise<void> {
    const { input, output, signal } = this.#stdio;
    const refuse = (code: number, message: string): void =>
      this.send({ jsonrpc: "2.0", id: null, error: { code, message } });
    const onText = (text: string): void => {
      const line = text.trim();
      if (line === "") return;
      let frame: unknown;
      try {
        frame = JSON.parse(line);
      } catch {
        return refuse(PARSE_ERROR, "The line is not JSON. Send one JSON-RPC message on each line.");
      }
      if (isMessage(frame)) receive(frame);
      else refuse(INVALID_REQUEST, "The line is not a JSON-RPC request, notification or response.");
    };
    const onTooLong = (): void => refuse(INVALID_REQUEST, `A message may have at most ${MOST_MEGABYTES} MB.`);
    const splitter = lines.split({ onText, onTooLong }, MOST_MEGABYTES * 1024 * 1024);
    const end = (): void => this.#ended.abort();
    const ending = once(this.ended, "abort");
    input.on("data", splitter.push).on("error", end);
    input.on("end", () => {
      splitter.end();
      end();
    });
    output.on("error", end);
    onAbort(signal, end);
    await ending;
    input.destroy();
  }
}

function isMessage(frame: unknown): frame is JsonObject {
  if (!isObject(frame)) return false;
  const { id, method } = frame;
  const hasId = typeof id === "string" || typeof id === "number";
  if (method === undefined) return "result" in frame || "error" in frame;
  return typeof method === "string" && (hasId || id === undefined);
}
