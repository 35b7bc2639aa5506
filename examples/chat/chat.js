// Talks to the server, and keeps the chat in localStorage. A run's request is stored before it is sent. After a reload
// the same request is sent again, and the server answers a known runId with that run's events.
import { View } from "./view.js";

const $ = (id) => document.getElementById(id);
const RETRY_MS = 1000;

if (location.hash) {
  localStorage.token = decodeURIComponent(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
const authorization = `Bearer ${localStorage.token}`;

/** Each run is `{ input, events }`. It has `events` once it has ended. */
const chat = JSON.parse(localStorage.chat ?? "null") ?? { threadId: crypto.randomUUID(), runs: [] };
const view = new View($("log"), (entry) => start({ resume: [entry] }));

function save() {
  for (let first = 0; first < chat.runs.length; first++) {
    try {
      return localStorage.setItem("chat", JSON.stringify({ ...chat, runs: chat.runs.slice(first) }));
    } catch {
      // The storage is full, so the oldest run is left out. The agent still knows it.
    }
  }
}

function showStatus(text, isBusy) {
  $("status").textContent = text;
  $("stop").hidden = !isBusy;
  $("send").hidden = isBusy;
}

async function* framesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const frames = (rest + read.value).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const [, id, data] = /^(?:id: (\d+)\n)?data: (.*)$/s.exec(frame) ?? [];
      if (data) yield { id, event: JSON.parse(data) };
    }
  }
}

/** A run's events to its end, through any number of lost connections. */
async function* eventsOf(input) {
  const headers = { authorization, "content-type": "application/json" };
  for (;;) {
    try {
      const response = await fetch("agent", { method: "POST", headers, body: JSON.stringify(input) });
      if (!response.ok) return yield { type: "RUN_ERROR", ...(await response.json()).error };
      showStatus("Working…", true);
      for await (const { id, event } of framesOf(response)) {
        if (id) headers["last-event-id"] = id;
        yield event;
        if (event.type === "RUN_FINISHED" || event.type === "RUN_ERROR") return;
      }
    } catch {
      showStatus("Reconnecting…", true);
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function showRest() {
  const isAsking = chat.runs.at(-1)?.events.at(-1).outcome?.type === "interrupt";
  showStatus(isAsking ? "Waiting for you" : "", false);
}

async function follow(run) {
  showStatus("Working…", true);
  const events = [];
  for await (const event of eventsOf(run.input)) {
    view.show(event);
    const last = events.at(-1);
    if (event.delta && last?.delta && event.messageId && event.messageId === last.messageId) last.delta += event.delta;
    else if (event.name !== "reins.tool_output") events.push(event);
  }
  run.events = events;
  save();
  showRest();
}

function start({ messages = [], resume }) {
  const run = { input: { threadId: chat.threadId, runId: crypto.randomUUID(), messages, resume } };
  chat.runs.push(run);
  save();
  view.begin(run.input);
  void follow(run);
}

function stop() {
  const runId = chat.runs.at(-1)?.input.runId;
  return runId && fetch(`agent?runId=${runId}`, { method: "DELETE", headers: { authorization } }).catch(() => {});
}

$("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const content = $("prompt").value.trim();
  if (content === "" || $("send").hidden) return;
  $("prompt").value = "";
  start({ messages: [{ id: crypto.randomUUID(), role: "user", content }] });
});
$("prompt").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
});
$("stop").addEventListener("click", stop);
$("new").addEventListener("click", async () => {
  if ($("status").textContent !== "") await stop();
  // The end of a stopped run must not bring the old chat back.
  chat.runs = [];
  localStorage.removeItem("chat");
  location.reload();
});
// Another tab has changed the chat.
addEventListener("storage", ({ key, newValue }) => {
  const lastRunId = (runs) => runs?.at(-1)?.input.runId;
  if (key === "chat" && lastRunId(JSON.parse(newValue)?.runs) !== lastRunId(chat.runs)) location.reload();
});

for (const run of chat.runs) {
  view.begin(run.input);
  for (const event of run.events ?? []) view.show(event);
}
const last = chat.runs.at(-1);
if (last && !last.events) void follow(last);
else showRest();
$("prompt").focus();
