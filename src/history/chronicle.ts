import type { TranscriptTurn } from "../core/transcript.ts";
import type { AgentEvent, PlanItem } from "../core/types.ts";
import type { EventOf } from "../driver/contract.ts";
import { strings } from "../support/json.ts";
import { clipped, lengthOf, type Step } from "./steps.ts";

/** The most that is handed over, however large the receiving model's context is. */
export const MOST_BYTES = 600_000;
/** What an old call is cut to at last. */
export const SHORTEST_CALL_BYTES = 400;
/** Past this, memory is given back. What goes then could not have been handed over anyway. */
const MOST_KEPT = 16 * MOST_BYTES;
/** The cost of a step beside its text. */
const STEP_OVERHEAD = 100;

const WITHHELD = "[Left out: this session may not read that file.]";

/** What a successor needs to know of a conversation, gathered from its events in bounded memory. */
export class Chronicle {
  steps: Step[] = [];
  /** How many steps were dropped, from after the first request. */
  dropped = 0;
  plan: readonly PlanItem[] = [];
  readonly files = new Set<string>();
  readonly #hides: (path: string) => boolean;
  readonly #running = new Map<string, { step: Step; isHidden: boolean }>();
  #kept = 0;

  /** `hides` tells the files whose content must not be handed over. */
  constructor(hides: (path: string) => boolean) {
    this.#hides = hides;
  }

  addTurns(turns: readonly TranscriptTurn[]): void {
    for (const { prompt, events } of turns) {
      const opening = events.find(({ type }) => type === "user_message");
      const isRepeated = opening?.type === "user_message" && opening.text === prompt;
      if (prompt !== "") this.#push({ kind: "user", text: prompt });
      for (const event of events) if (!(isRepeated && event === opening)) this.add(event);
    }
  }

  /** Reasoning is left out, and so is a subagent's work but for the files that it changed. */
  add(event: AgentEvent): void {
    if (event.type === "file_changed") this.files.add(event.path);
    if (event.parentCallId !== undefined) return;
    switch (event.type) {
      case "user_message":
        return this.#push({ kind: "user", text: event.text });
      case "text":
        if (event.text.trim() !== "") this.#push({ kind: "agent", text: event.text, messageId: event.messageId });
        return;
      case "discarded": {
        // Ids may repeat from one turn to the next.
        const asked = this.steps.findLastIndex(({ kind }) => kind === "user");
        this.steps = this.steps.filter(({ messageId }, at) => at <= asked || messageId !== event.messageId);
        return;
      }
      case "tool_call":
        return this.#open(event);
      case "tool_result":
        return this.#close(event);
      case "plan":
        this.plan = event.items;
        return;
      case "agent_switched":
        return this.note("Another agent took over here.");
      case "result":
        for (const path of event.result.changedFiles) this.files.add(path);
        if (event.result.status !== "completed")
          this.note(`This turn ended early. Its status: ${event.result.status}.`);
    }
  }

  note(text: string): void {
    this.#push({ kind: "note", text });
  }

  #open({ callId, tool, input }: EventOf<"tool_call">): void {
    const isHidden = (tool === "read" || tool === "edit") && strings(input.paths).some(this.#hides);
    const step: Step = { kind: "call", text: `${tool}\n${JSON.stringify(isHidden ? { paths: input.paths } : input)}` };
    this.#running.set(callId, { step, isHidden });
    this.#push(step);
  }

  #close({ callId, output, isError, exitCode }: EventOf<"tool_result">): void {
    const { step, isHidden } = this.#running.get(callId) ?? {};
    if (step === undefined) return;
    this.#running.delete(callId);
    const text = isHidden && !isError ? WITHHELD : exitCode ? `${output}\n(exit code ${exitCode})` : output;
    step.outcome = { text, isError };
    this.#keep(step);
  }

  #push(step: Step): void {
    this.steps.push(step);
    this.#keep(step);
  }

  #keep(step: Step): void {
    Object.assign(step, clipped(step, MOST_BYTES / 2));
    this.#kept += lengthOf(step) + STEP_OVERHEAD;
    if (this.#kept > MOST_KEPT) this.#thin();
  }

  /** Keeps the newest steps whole, those before them with short calls, and the first and the latest request. */
  #thin(): void {
    const isRequest = ({ kind }: Step): boolean => kind === "user";
    const requests = [this.steps.find(isRequest), this.steps.findLast(isRequest)];
    const kept: Step[] = [];
    let [length, isFull] = [0, false];
    for (const step of this.steps.toReversed()) {
      if (step.kind === "call" && length > MOST_KEPT / 4) Object.assign(step, clipped(step, SHORTEST_CALL_BYTES));
      isFull ||= length > MOST_KEPT / 2;
      if (isFull && !requests.includes(step)) continue;
      kept.push(step);
      length += lengthOf(step) + STEP_OVERHEAD;
    }
    this.dropped += this.steps.length - kept.length;
    [this.steps, this.#kept] = [kept.reverse(), length];
  }
}
