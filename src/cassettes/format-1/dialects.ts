// How the protocols in format 1 pair requests with replies. Each is told by the shape of its frames.
import { type JsonObject, label, obj } from "../../support/json.ts";

/** A request or a notice has a `name`. A reply has only the `id` of its request. */
export interface Address {
  name?: string;
  id?: unknown;
}

export function addressOf(frame: JsonObject): Address {
  const { type, id, method } = frame;
  if (type === "control_request") return { name: label(obj(frame.request).subtype), id: frame.request_id };
  if (type === "control_response") return { id: obj(frame.response).request_id };
  if (type === "response" || type === "extension_ui_response") return { id };
  return (method ?? type) === undefined ? { id } : { name: label(type ?? method), id };
}

export function withId(reply: JsonObject, id: unknown): JsonObject {
  if (reply.type !== "control_response") return { ...reply, id };
  return { ...reply, response: { ...obj(reply.response), request_id: id } };
}

/** A reply that says no more than that the request succeeded. */
export function emptyReplyTo({ type, method }: JsonObject): JsonObject {
  if (type === "control_request") return { type: "control_response", response: { subtype: "success", response: {} } };
  return method === undefined ? { type: "response", command: type, success: true } : { result: {} };
}

/** The requests that stop a turn. A driver may repeat them. */
export const STOPS = /interrupt$|abort$|cancel$/;

/** The requests that the caller causes, or that carry the caller's answer. Every other one is the driver's own affair. */
export const CALLERS = new RegExp(
  [
    STOPS.source,
    "^(user|prompt|steer|turn/(start|steer)|session[./](send|prompt))$",
    "^(set_model|set_permission_mode|session[./](set_\\w+|model\\.switchTo|mode\\.set))$",
    "handlePending|^POST .*/(message|command|reply|reject)$",
  ].join("|"),
);
