import { setTimeout as delay } from "node:timers/promises";
import type { Host } from "../../driver/contract.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, obj, parseObject, str } from "../../support/json.ts";
import { type Deferred, deferred, unlessAborted } from "../../support/waiting.ts";
import type { HttpReply, HttpRequest } from "../../wire/shapes.ts";
import type { ServerAddress } from "./start/launch.ts";

/** A connection breaks before the exit behind it is noticed, and the exit explains more. */
const EXIT_NOTICE_MS = 500;
/** The server's own signals are short, so longer events need no look. */
const LONGEST_SIGNAL = 300;

/** All of the driver's HTTP: requests to OpenCode's server, and its stream of events. */
export class Client {
  /** The project that requests are about. One that names a session goes to that session's directory instead. */
  directory: string;
  readonly #address: ServerAddress;
  readonly #host: Host;
  readonly #markers = new Map<unknown, Deferred<void>>();
  #lastMarker = 0;
  #closing = false;

  constructor(address: ServerAddress, directory: string, host: Host) {
    this.#address = address;
    this.directory = directory;
    this.#host = host;
  }

  get(path: string): Promise<unknown> {
    return this.call("GET", path);
  }

  post(path: string, body: JsonObject = {}): Promise<unknown> {
    return this.call("POST", path, body);
  }

  /** Resolves with the reply's JSON. Rejects with the server's reason, or ends the session if no reply comes. */
  async call(method: string, path: string, body?: JsonObject): Promise<unknown> {
    const sending = this.#send({ method, path, body }).catch((error) => this.#lose(error));
    const { status, isJson, text: reply } = await sending;
    if (status >= 300) throw new Error(`${method} ${path} gave HTTP ${status}: ${reasonIn(reply)}`);
    if (reply === "") return null;
    // An unknown path gets the page of the web interface.
    if (!isJson) throw new Error(`${method} ${path} is not part of its API.`);
    return JSON.parse(reply);
  }

  /** Resolves once the stream is open. Every later event goes through the host to `onFrame`. */
  async listen(onFrame: (frame: JsonObject) => void): Promise<void> {
    const host = this.#host;
    const connected = deferred();
    const onEvent = (data: string): void => {
      const { type, properties } = (data.length <= LONGEST_SIGNAL && parseObject(data)) || {};
      const marker = type === "tui.prompt.append" ? this.#markers.get(obj(properties).text) : undefined;
      if (type === "server.connected") connected.resolve();
      if (marker !== undefined) marker.resolve();
      else if (type !== "server.heartbeat") host.events.receive(data, onFrame);
    };
    const read = async (): Promise<never> => {
      await this.#send({ method: "GET", path: "/event", onEvent });
      throw new Error("its event stream ended");
    };
    await Promise.race([connected.promise, read().catch((error: unknown) => this.#lose(error))]);
  }

  /**
   * Resolves once every event so far has been read, since a reply can overtake them. The marker that
   * it sends down the stream is meant for a terminal interface, and this server has none.
   */
  async catchUp(): Promise<void> {
    const [marker, arrived] = [`reins-${++this.#lastMarker}`, deferred()];
    this.#markers.set(marker, arrived);
    await this.post("/tui/append-prompt", { text: marker });
    await unlessAborted(arrived.promise, this.#host.signal);
    this.#markers.delete(marker);
  }

  /** Has OpenCode stop its shell commands and servers, which a signal would leave running. */
  async dispose(): Promise<void> {
    this.#closing = true;
    await this.post("/global/dispose");
  }

  #send(request: Omit<HttpRequest, "url" | "headers">): Promise<HttpReply> {
    const { url, authorization } = this.#address;
    const headers = { authorization, "x-opencode-directory": encodeURIComponent(this.directory) };
    return this.#host.process.http({ ...request, url, headers });
  }

  async #lose(error: unknown): Promise<never> {
    const { signal } = this.#host;
    if (this.#closing) throw error;
    await delay(EXIT_NOTICE_MS, undefined, { signal }).catch(() => {});
    if (!signal.aborted) this.#host.process.lose(`The connection to OpenCode was lost: ${messageOf(error)}.`);
    throw signal.reason ?? error;
  }
}

function reasonIn(reply: string): string {
  const error = obj(parseObject(reply));
  const { message, path, ref } = obj(error.data);
  // The message for a settings file that does not parse quotes all of it, keys included.
  if (error.name === "ConfigJsonError") return `${str(path)} is not valid JSON. Correct it.`;
  const reason = str(message) ?? str(error.message) ?? reply.slice(0, 1000);
  return typeof ref === "string" ? `${reason} (${ref})` : reason;
}
