import * as z from "zod";
import { type AgentEvent, ReinsError, type Session, type SessionOptions, startSession } from "../../index.ts";
import { asReinsError, messageOf, toFailure } from "../../support/errors.ts";
import { refuse } from "../../support/problems.ts";
import { problemsWith, strictObject } from "../../support/schema.ts";
import { newsOf, titleOf } from "../kit/news.ts";
import { optionsFor, SessionRecords } from "../kit/records.ts";
import type { Stdio } from "../kit/stdio.ts";
import { leaving } from "./depth.ts";
import type { Outcome } from "./tool.ts";

/** Each is an agent's process. */
const MOST_AT_ONCE = 16;
/** OpenCode and Pi cancel a call that has been silent for 60 seconds. */
const HEARTBEAT_MS = 5000;

const inputSchema = strictObject({
  prompt: z.string().regex(/\S/, "is empty. Say what the agent should do."),
  // Models fill an optional field with null or the empty text.
  sessionId: z.string().nullish(),
});

/** Runs the calls of `delegate`. An agent's process lasts for one call, so an idle server holds none. */
export class Delegates {
  readonly #options: SessionOptions & { cwd: string };
  readonly #levels: number;
  readonly #reword: Stdio["reword"];
  readonly #records: SessionRecords;
  /** The calls at work, each with the session that it resumes. */
  readonly #running = new Set<{ resumes: string | undefined }>();

  constructor(options: SessionOptions & { cwd: string }, levels: number, reword: Stdio["reword"]) {
    this.#options = options;
    this.#levels = levels;
    this.#reword = reword;
    this.#records = new SessionRecords("mcp", options.agent, options.cwd);
  }

  /** Never rejects: a failure is an outcome, so that the calling model reads it. */
  async run(input: unknown, signal: AbortSignal, progress: (message: string) => void): Promise<Outcome> {
    let activity = `Starting ${this.#options.agent}`;
    const heartbeat = setInterval(() => progress(activity), HEARTBEAT_MS);
    const warnings: string[] = [];
    const onEvent = (event: AgentEvent): void => {
      if (event.type === "warning") warnings.push(this.#reword(event));
      const news = event.type === "user_message" ? "Waiting for the model" : newsOf(event, this.#reword);
      const line = event.type === "tool_call" ? titleOf(event, this.#options.cwd) : news;
      if (line === undefined) return;
      activity = line.replace(/\s+/g, " ").slice(0, 200);
      progress(activity);
    };
    let call: { resumes: string | undefined } | undefined;
    let session: Session | undefined;
    let outcome: Outcome;
    try {
      refuse(problemsWith(inputSchema, input, ["arguments"]));
      const { prompt, sessionId } = input as { prompt: string; sessionId?: string | null };
      const options = this.#admit(sessionId || undefined);
      call = { resumes: options.resume };
      this.#running.add(call);
      progress(activity);
      const env = { ...options.env, ...leaving(this.#levels - 1) };
      session = await startSession({ ...options, env, signal, onEvent });
      outcome = await session.send(prompt).result;
    } catch (thrown) {
      const error = asReinsError(thrown, "turn_failed", "The call failed");
      const { parts, ...failure } = toFailure(error);
      outcome = { ...error.result, status: "failed", error: { ...failure, message: this.#reword(error) } };
    }
    const warn = (thrown: unknown): void => void warnings.push(messageOf(thrown));
    await session?.close().catch(warn);
    const { agent, sessionId } = outcome;
    if (agent && sessionId)
      await this.#records
        .save(sessionId, { agent, sessionId })
        .catch((error) => warn(`This session cannot take a follow-up: ${messageOf(error)}`));
    clearInterval(heartbeat);
    if (call) this.#running.delete(call);
    return { ...outcome, warnings };
  }

  /** The options for a call that may start. */
  #admit(sessionId: string | undefined): SessionOptions {
    if (this.#levels < 1)
      throw new ReinsError("unsupported", "You are a delegate, and may not delegate further. Do the task yourself.");
    if (this.#running.size >= MOST_AT_ONCE) {
      const message = `${MOST_AT_ONCE} delegates are at work already. Wait for one of them.`;
      throw new ReinsError("turn_in_progress", message, { retryable: true });
    }
    if (sessionId === undefined) return this.#options;
    const found = this.#records.find(sessionId);
    if (found === undefined) {
      const cure = "Give the sessionId of an earlier result, or leave it out.";
      throw new ReinsError("session_not_found", `This tool made no such session in this folder. ${cure}`);
    }
    if ([...this.#running].some(({ resumes }) => resumes === found.sessionId))
      throw new ReinsError("session_in_use", "That session is at work. Wait for its answer.", { retryable: true });
    return { ...optionsFor(this.#options, found), resume: found.sessionId };
  }
}
