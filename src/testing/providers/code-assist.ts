import { label, obj } from "../../support/json.ts";
import { google } from "./google.ts";
import type { Provider } from "./provider.ts";

/** Google's Code Assist, which serves a Google log-in: the Gemini API in an envelope. */
export const codeAssist: Provider = {
  ...google,
  path: /\/v1internal:(streamG|g)enerateContent$/,
  read: (body, path) => ({ ...google.read(obj(body.request), path), model: label(body.model) }),
  whole: (reply) => ({ response: google.whole(reply), traceId: reply.id }),
  stream: (reply) =>
    google.stream(reply).map((chunk) => ({ ...chunk, data: { response: chunk.data, traceId: reply.id } })),
};
