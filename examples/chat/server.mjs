// A chat back end on any agent: it streams answers, asks for approval, interrupts, and resumes after a restart.
//
//   CHAT_TOKEN=<secret> REINS_AGENT=claude node server.mjs
//
//   POST /chats                                  -> { id }
//   POST /chats/<id>/messages   { text }         -> one JSON object a line, ending with { type: "done" }
//   POST /chats/<id>/approvals  { callId, allow }
//   POST /chats/<id>/interrupt
import { createHash, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { ReinsError, startSession } from "reins";

const { CHAT_TOKEN, REINS_AGENT = "claude", PORT = "8080" } = process.env;
if (!CHAT_TOKEN) throw new Error("Set CHAT_TOKEN: whoever can reach this server can drive the agent.");

/** The live chats by id, each as a promise, so that two requests never resume one twice. */
const chats = new Map();

async function openChat(resume) {
  const chat = { approvals: new Map(), turn: undefined, tell() {} };
  chat.session = await startSession({
    agent: REINS_AGENT,
    resume,
    onPermission: ({ callId, displayName, diff, signal }) =>
      new Promise((resolve) => {
        chat.approvals.set(callId, resolve);
        signal.addEventListener("abort", () => chat.approvals.delete(callId));
        chat.tell({ type: "approval", callId, displayName, diff });
      }),
  });
  const { id } = chat.session;
  chats.set(id, Promise.resolve(chat));
  void chat.session.closed.then(() => chats.delete(id));
  return chat;
}

function chatFor(id) {
  if (!chats.has(id)) {
    chats.set(id, openChat(id));
    chats.get(id).catch(() => chats.delete(id));
  }
  return chats.get(id);
}

const actions = {
  async messages(chat, body, response) {
    const turn = chat.session.send(body.text);
    chat.turn = turn;
    chat.tell = (message) => response.write(`${JSON.stringify(message)}\n`);
    response.on("close", () => void turn.interrupt());
    for await (const event of turn) {
      if (event.type === "text_delta" && !event.parentCallId) chat.tell({ type: "text", text: event.text });
      if (event.type === "result") {
        const { status, text, error } = event.result;
        return { type: "done", status, text, error };
      }
    }
  },
  approvals(chat, { callId, allow }) {
    chat.approvals.get(callId)?.({ decision: allow === true ? "allow" : "deny" });
    return { answered: chat.approvals.delete(callId) };
  },
  async interrupt(chat) {
    await chat.turn?.interrupt();
    return {};
  },
};

const digest = (value) => createHash("sha256").update(String(value)).digest();

async function handle(request, response) {
  if (!timingSafeEqual(digest(request.headers.authorization), digest(`Bearer ${CHAT_TOKEN}`))) return [401, {}];
  const [route, id, action] = /^\/chats(?:\/([\w-]+)\/(messages|approvals|interrupt))?$/.exec(request.url) ?? [];
  if (route === undefined || request.method !== "POST") return [404, {}];
  try {
    if (id === undefined) return [200, { id: (await openChat()).session.id }];
    const body = JSON.parse((await text(request)) || "{}");
    return [200, await actions[action](await chatFor(id), body, response)];
  } catch (error) {
    const code = error instanceof ReinsError ? error.code : "invalid_options";
    const status = { invalid_options: 400, session_not_found: 404, turn_in_progress: 409 }[code] ?? 502;
    return [status, { error: { code, message: error.message } }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await handle(request, response);
  if (!response.headersSent) response.statusCode = status;
  response.end(`${JSON.stringify(body)}\n`);
});
server.listen(Number(PORT), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
