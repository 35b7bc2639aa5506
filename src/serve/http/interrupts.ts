import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { AgentEvent, Answers, PermissionDecision, PermissionRequest, QuestionRequest } from "../../index.ts";
import { strictObject } from "../../support/schema.ts";
import { onAbort } from "../../support/waiting.ts";
import { checked, type ResumeEntry } from "./input.ts";
import { Refusal } from "./refusal.ts";

// Strict, since a client that adds changed arguments or a rule must not believe that they count.
const approvalSchema = strictObject({ approved: z.boolean(), reason: z.string().max(10_000).optional() });
const answersSchema = (count: number): z.ZodType<{ answers: Answers }> =>
  strictObject({
    answers: z.array(z.union([z.string(), z.array(z.string())])).length(count, "needs one answer for each question."),
  });

type Asking = Extract<AgentEvent, { type: "permission_request" }>;

interface Open {
  about: { callId: string } | Pick<QuestionRequest, "questions">;
  schema: z.ZodType;
  askedAt: number;
  /** Takes a payload that fits the schema, or nothing for an interrupt that was cancelled. */
  settle(payload: unknown): void;
}

/** The approvals and questions that a thread's agent waits for. */
export class Interrupts {
  /** Is told of each new one. */
  onOpen: (() => void) | undefined;
  readonly #open = new Map<string, Open>();
  /** Those of this turn that ran out of time, or that the agent gave up. */
  readonly #withdrawn = new Set<string>();
  /** What a client is shown comes from the event, because secrets are masked there. */
  readonly #shown = new Map<string, Asking>();

  get isWaiting(): boolean {
    return this.#open.size > 0;
  }

  readonly onPermission = async ({ callId, signal }: PermissionRequest): Promise<PermissionDecision> => {
    const answer = await this.#ask({ callId }, approvalSchema, signal);
    return answer?.approved ? { decision: "allow" } : { decision: "deny", reason: answer?.reason || undefined };
  };

  readonly onQuestion = async ({ questions, signal }: QuestionRequest): Promise<Answers | undefined> =>
    (await this.#ask({ questions }, answersSchema(questions.length), signal))?.answers;

  /** Sees each event of the session. */
  note(event: AgentEvent): void {
    if (event.type === "permission_request") this.#shown.set(event.callId, event);
    else if (event.type === "permission") this.#shown.delete(event.callId);
  }

  /** The open ones, as AG-UI describes them. Each expires `answerMs` after it was asked, or at `closesAt`. */
  describe(toolCallId: (callId: string) => string, answerMs: number, closesAt: number): object[] {
    return [...this.#open].map(([id, { about, schema, askedAt }]) => {
      const expiresAt = new Date(Math.min(askedAt + answerMs, closesAt)).toJSON() ?? undefined;
      const common = { id, expiresAt, responseSchema: z.toJSONSchema(schema) };
      if ("questions" in about) {
        const message = about.questions.map(({ question }) => question).join("\n");
        return { ...common, reason: "input_required", message, metadata: about };
      }
      const { displayName: message, tool, input, diff } = this.#shown.get(about.callId) ?? {};
      const metadata = { tool, input, diff };
      return { ...common, reason: "tool_call", message, toolCallId: toolCallId(about.callId), metadata };
    });
  }

  /** Checks all of a client's answers, and returns a function that gives them. That function says whether all came in time. */
  check(entries: readonly ResumeEntry[]): () => boolean {
    if (new Set(entries.map(({ interruptId }) => interruptId)).size < entries.length)
      throw new Refusal("invalid_request", "resume answers one interrupt twice. Give one entry for each.");
    const payloads = entries.map(({ interruptId, status, payload }, index) => {
      const open = this.#open.get(interruptId);
      if (status === "cancelled" || this.#withdrawn.has(interruptId)) return undefined;
      if (open !== undefined) return checked(open.schema, payload, ["resume", index, "payload"]);
      const message = `The interrupt ${interruptId} is not open: it was answered, or its turn has ended. Give it the status "cancelled".`;
      throw new Refusal("interrupt_closed", message);
    });
    return () => {
      const isInTime = entries.every(
        ({ interruptId, status }) => status === "cancelled" || this.#open.has(interruptId),
      );
      for (const [index, { interruptId }] of entries.entries()) this.#open.get(interruptId)?.settle(payloads[index]);
      return isInTime;
    };
  }

  endTurn(): void {
    this.#withdrawn.clear();
  }

  #ask<Answer>(about: Open["about"], schema: z.ZodType<Answer>, signal: AbortSignal): Promise<Answer | undefined> {
    const id = randomUUID();
    return new Promise((resolve) => {
      const settle = (payload: unknown): void => {
        this.#open.delete(id);
        resolve(payload as Answer | undefined);
      };
      this.#open.set(id, { about, schema, askedAt: Date.now(), settle });
      onAbort(signal, () => {
        if (this.#open.delete(id)) this.#withdrawn.add(id);
      });
      this.onOpen?.();
    });
  }
}
