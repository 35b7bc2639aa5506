import type { JsonObject } from "../support/json.ts";

/** Writes one frame to the agent. It never throws: a dead agent shows through `Host.signal`. */
export type SendFrame = (frame: JsonObject) => void;

/** A request to a private endpoint. `signal` fires if the agent hangs up before the answer. */
export interface EndpointRequest {
  path: string;
  body: JsonObject;
  signal: AbortSignal;
}

/** A loopback URL that takes JSON by POST from whoever sends `Authorization: Bearer <token>`. */
export interface Endpoint {
  url: string;
  token: string;
}

/** A request to a server of the agent's. */
export interface HttpRequest {
  url: string;
  method: string;
  path: string;
  headers: Readonly<Record<string, string>>;
  body?: JsonObject | undefined;
  /** Makes the reply a stream of server-sent events, and takes the data of each. The reply then has no text. */
  onEvent?: ((data: string) => void) | undefined;
}

export interface HttpReply {
  status: number;
  isJson: boolean;
  text: string;
}

/** Takes the text of each frame of a stream. */
export interface FrameSink {
  onText(text: string): void;
  onTooLong(): void;
  /** An empty line, which is no frame. */
  onBlank?(): void;
}
