import { randomUUID } from "node:crypto";
import type { AgentEvent, TranscriptTurn } from "../../index.ts";
import type { JsonObject } from "../../support/json.ts";
import { describeCall, diffContent, outputContent } from "./tool-calls.ts";

const DISCARDED = "[The reply above was cut off and discarded.]";
/** Each update replaces a call's whole content, so a running command shows only the end of its output. */
const MOST_PREVIEW_CHARACTERS = 4000;

const CHUNKS = { text: "agent_message_chunk", thinking: "agent_thought_chunk" } as const;
type Kind = keyof typeof CHUNKS;

/** `shown` is the part of the open block that the client has. */
interface Message {
  id: string;
  shown: string;
}

/** Turns a session's events into the updates of `session/update`. */
export class Updates {
  readonly #cwd: string;
  readonly #send: (update: JsonObject) => void;
  /** An agent's own ids may repeat in a later turn, so the client gets others. */
  readonly #messages = { text: new Map<string, Message>(), thinking: new Map<string, Message>() };
  readonly #calls = new Map<string, { diffs: JsonObject[]; preview: string }>();
  /** The kind of the last update, if it was a chunk. */
  #lastChunk: Kind | undefined;

  constructor(cwd: string, send: (update: JsonObject) => void) {
    this.#cwd = cwd;
    this.#send = send;
  }

  replay(turns: readonly TranscriptTurn[]): void {
    for (const { prompt, events } of turns) {
      this.#endTurn();
      this.#userSaid(prompt);
      for (const event of events) {
        if (event.type !== "user_message") this.add(event);
        else if (event.text !== prompt) this.#userSaid(event.text);
      }
    }
    this.#endTurn();
  }

  add(event: AgentEvent): void {
    // A subagent's calls are shown, since they may need approval. Its words reach the client as its call's result.
    if (event.parentCallId !== undefined && !("callId" in event)) return;
    switch (event.type) {
      case "text_delta":
      case "thinking_delta":
        return this.#write(event.type === "text_delta" ? "text" : "thinking", event.messageId, event.text);
      case "text":
      case "thinking":
        return this.#endBlock(event.type, event.messageId, event.text);
      case "discarded":
        return this.#discard(event.messageId);
      case "tool_call":
        this.#calls.set(event.callId, { diffs: [], preview: "" });
        return this.#other({ sessionUpdate: "tool_call", ...describeCall(event, this.#cwd), status: "pending" });
      case "permission":
        return event.decision === "allow" ? this.#change(event.callId, { status: "in_progress" }) : undefined;
      case "tool_output": {
        const call = this.#calls.get(event.callId);
        if (call) call.preview = (call.preview + event.text).slice(-MOST_PREVIEW_CHARACTERS);
        return this.#change(event.callId, { content: outputContent(call?.preview ?? "") });
      }
      case "file_changed": {
        const diffs = this.#calls.get(event.callId)?.diffs ?? [];
        diffs.push(...diffContent(event.diff, event));
        return this.#change(event.callId, { content: diffs });
      }
      case "tool_result": {
        const { callId, output, isError, exitCode } = event;
        const diffs = this.#calls.get(callId)?.diffs ?? [];
        const content = diffs.length > 0 && !isError ? diffs : [...diffs, ...outputContent(output)];
        const rawOutput = exitCode === undefined ? undefined : { exitCode };
        return this.#change(callId, { status: isError ? "failed" : "completed", content, rawOutput });
      }
      case "plan": {
        const entries = event.items.map(({ text, status }) => ({ content: text, status, priority: "medium" }));
        return this.#other({ sessionUpdate: "plan", entries });
      }
      case "agent_switched":
        return this.#forgetMessages();
      case "result":
        // Some agents give a checked value through a tool, and say nothing.
        if (event.result.output !== undefined && this.#lastChunk !== "text")
          this.#endBlock("text", "output", JSON.stringify(event.result.output));
        return this.#endTurn();
    }
  }

  #userSaid(text: string): void {
    this.#other({ sessionUpdate: "user_message_chunk", messageId: randomUUID(), content: { type: "text", text } });
  }

  #write(kind: Kind, messageId: string, text: string): void {
    if (text === "") return;
    const message = this.#messages[kind].get(messageId) ?? { id: randomUUID(), shown: "" };
    this.#messages[kind].set(messageId, message);
    // Clients join the chunks that follow each other.
    this.#chunk(kind, message, message.shown === "" && this.#lastChunk === kind ? `\n\n${text}` : text);
    message.shown += text;
  }

  /** A whole block repeats its deltas, and some agents give no deltas. */
  #endBlock(kind: Kind, messageId: string, text: string): void {
    const shown = this.#messages[kind].get(messageId)?.shown ?? "";
    if (text.startsWith(shown)) this.#write(kind, messageId, text.slice(shown.length));
    const message = this.#messages[kind].get(messageId);
    if (message) message.shown = "";
  }

  /** The protocol cannot take text back, so the reader is told. */
  #discard(messageId: string): void {
    for (const kind of ["thinking", "text"] as const) {
      const message = this.#messages[kind].get(messageId);
      if (message) this.#chunk(kind, message, `\n\n${DISCARDED}`);
      this.#messages[kind].delete(messageId);
    }
  }

  #chunk(kind: Kind, { id }: Message, text: string): void {
    this.#lastChunk = kind;
    this.#send({ sessionUpdate: CHUNKS[kind], messageId: id, content: { type: "text", text } });
  }

  #change(toolCallId: string, fields: JsonObject): void {
    if (this.#calls.has(toolCallId)) this.#send({ sessionUpdate: "tool_call_update", toolCallId, ...fields });
  }

  #other(update: JsonObject): void {
    this.#lastChunk = undefined;
    this.#send(update);
  }

  #forgetMessages(): void {
    for (const messages of Object.values(this.#messages)) messages.clear();
  }

  #endTurn(): void {
    this.#forgetMessages();
    this.#calls.clear();
    this.#lastChunk = undefined;
  }
}
