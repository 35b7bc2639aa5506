import { ReinsError } from "../../core/errors.ts";
import type { Finish, Prompt } from "../../driver/contract.ts";
import { turnFailed } from "../../support/problems.ts";
import { unlessAborted } from "../../support/waiting.ts";
import { outputRequest, readOutput, repairRequest } from "../../tools/output.ts";
import type { Said } from "../calls/hook-runner.ts";
import { together } from "../calls/hook-runner.ts";
import type { Parts } from "../parts.ts";
import { expands, gap } from "../plan/plan.ts";
import type { TurnRequest } from "./request.ts";
import type { Tally } from "./tally.ts";

const MOST_CONTINUATIONS = 5;
const MOST_REPAIRS = 2;

/** How a prompt goes to the agent. `continues` marks one that takes the work up again after a failure. */
type Manner = Pick<Prompt, "images" | "expand"> & { continues?: true };

const ofReins = (text: string | undefined): Said[] => (text ? [{ text, own: [] }] : []);

/** All that one turn says to its agents: the prompt, what steers it, the hooks' feedback, and requests to repair the output. */
export class Conversation {
  /** The prompt that the agent is working on. */
  prompted: Promise<Finish> | undefined;
  /** The checked value, once there is one. */
  output: unknown;
  /** Nothing more will be said. */
  isOver = false;
  /** A prompt has gone to the agent. */
  hasSpoken = false;
  readonly #parts: Parts;
  readonly #request: TurnRequest;
  readonly #tally: Tally;
  /** Fires when the turn is stopped. */
  readonly #stopping: AbortSignal;
  #cut = new AbortController();
  /** What the turn has asked for so far. */
  readonly #asked: Said[] = [];
  /** Steering that found the agent between prompts. It goes with the next. */
  readonly #unsaid: Said[] = [];
  #deliveries: Promise<unknown> = Promise.resolve();
  #undelivered = 0;
  #continuations = 0;
  #repairs = 0;

  constructor(parts: Parts, request: TurnRequest, tally: Tally, stopping: AbortSignal) {
    this.#parts = parts;
    this.#request = request;
    this.#tally = tally;
    this.#stopping = stopping;
  }

  agentIsReady(): Promise<void> {
    return this.#unlessStopped(this.#parts.agent.connection.ready?.() ?? Promise.resolve());
  }

  /** `news` is a word from reins that goes with the prompt. */
  async run(news: string | undefined): Promise<Finish> {
    const { agent, events, continuity } = this.#parts;
    const { text, images, checker, options } = this.#request;
    const problem = options.expand ? gap(agent.plan.driver, "expand") : undefined;
    const expand = options.expand === true && problem === undefined;
    if (problem !== undefined) events.warn(problem);
    for (const warning of checker?.warnings ?? []) events.warn(`The output's schema ${warning}`);
    const history = ofReins(continuity && (await this.#unlessStopped(continuity.briefing(expand))));
    if (news !== undefined) continuity?.note(news);
    const notice = news && (await this.#notice(news, expand));
    const request = [await this.#screen(text), ...ofReins(notice), ...ofReins(checker && outputRequest(checker))];
    this.#asked.push(...request);
    // A command is only found at the start of a prompt.
    return this.#converse(expand ? [...request, ...history] : [...history, ...request], { images, expand });
  }

  /** Has the agent take the work up after a failure. `relief` says what has happened. Agents differ in whether they keep a refused prompt, so the request is quoted. */
  async carryOn(relief: string): Promise<Finish> {
    this.#cut = new AbortController();
    await this.#unlessStopped(this.#deliveries);
    await this.agentIsReady();
    const history = ofReins(await this.#unlessStopped(this.#parts.continuity?.briefing(false)));
    const texts = [...history, ...ofReins(await this.#notice(relief, false)), ...this.#asked];
    return this.#converse(texts, { images: this.#request.images, expand: false, continues: true });
  }

  /** Fails the running prompt, though the agent is still at it. Returns whether there was one. */
  cutShort(failure: ReinsError): boolean {
    if (this.prompted) this.#cut.abort(failure);
    return this.wasCutShort;
  }

  get wasCutShort(): boolean {
    return this.#cut.signal.aborted;
  }

  /** Texts are delivered in the order of the calls. */
  steer(text: string): Promise<void> {
    this.#undelivered++;
    const delivery = this.#deliveries
      .then(async () => {
        const screened = await this.#screen(text);
        (this.prompted && (await this.#steered(screened)) ? this.#asked : this.#unsaid).push(screened);
      })
      .finally(() => this.#undelivered--);
    this.#deliveries = delivery.catch(() => {});
    return delivery;
  }

  async #steered({ text, own }: Said): Promise<boolean | undefined> {
    const { agent, life } = this.#parts;
    void agent.link.note?.({ kind: "steer", value: { text: own.join("\n\n") } });
    try {
      return await this.#unlessStopped(agent.connection.steer?.(text.toWellFormed()));
    } catch (error) {
      if (agent.isAtWork || life.signal.aborted) throw error;
      return false;
    }
  }

  async #converse(opening: Said[], manner: Manner): Promise<Finish> {
    let ending = await this.#say(opening, manner);
    while (ending === "completed") {
      // The answer is in, so an agent that exits now does not fail the turn.
      const objection = this.#isSteered ? undefined : await unlessAborted(this.#objection(), this.#stopping);
      if (objection === undefined && !this.#isSteered) break;
      await unlessAborted(this.#deliveries, this.#stopping);
      if (objection === undefined && this.#unsaid.length === 0) continue;
      await this.agentIsReady();
      const objections = objection === undefined ? [] : [objection];
      this.#asked.push(...objections);
      ending = await this.#say(objections, { images: [], expand: false });
    }
    this.isOver = true;
    return ending;
  }

  get #isSteered(): boolean {
    return this.#undelivered > 0 || this.#unsaid.length > 0;
  }

  /** Waits for `work`, and throws as soon as the turn is stopped or the agent is gone. */
  async #unlessStopped<Value>(work: Promise<Value> | Value): Promise<Value> {
    const value = await unlessAborted(unlessAborted(Promise.resolve(work), this.#parts.agent.signal), this.#stopping);
    this.#stopping.throwIfAborted();
    return value;
  }

  async #notice(text: string, expand: boolean): Promise<string> {
    const { fenced, inert } = await import("../../history/fence.ts");
    const block = fenced("notice", text);
    return expands(this.#parts.agent.plan.driver, expand) ? inert(block) : block;
  }

  /** The caller's text with the hooks' context. It is reported, unless they refuse it, which throws. */
  async #screen(text: string): Promise<Said> {
    const checked = await this.#unlessStopped(this.#parts.agent.hooks.prompt(text));
    if ("refusal" in checked) throw turnFailed(`A hook refused the prompt: ${checked.refusal}`);
    this.#parts.events.publish({ type: "user_message", text });
    return checked;
  }

  async #say(texts: Said[], { continues, ...rest }: Manner): Promise<Finish> {
    const { agent, spending, continuity } = this.#parts;
    this.#stopping.throwIfAborted();
    if (!spending.mayGoOn()) throw spending.stopped;
    const steering = this.#unsaid.splice(0);
    this.#asked.push(...steering);
    const { text, own } = together([...texts, ...steering]);
    const prompt = { text: text.toWellFormed(), ...rest, outputSchema: this.#request.checker?.jsonSchema };
    const value = { text: own.join("\n\n"), ...rest, schema: prompt.outputSchema, continues };
    void agent.link.note?.({ kind: "prompt", value, sent: text });
    agent.signal.throwIfAborted();
    this.hasSpoken = true;
    continuity?.prompted(rest.expand);
    this.prompted = unlessAborted(agent.connection.prompt(prompt), agent.signal);
    const ending = await unlessAborted(unlessAborted(this.prompted, this.#cut.signal), this.#stopping);
    this.prompted = undefined;
    return ending;
  }

  /** Why the agent must go back to work, if it must. */
  async #objection(): Promise<Said | undefined> {
    const [runtime, tally] = [this.#parts.agent, this.#tally];
    const text = runtime.secrets.mask(tally.answer);
    const feedback = await runtime.hooks.turnEnd(text, this.#continuations);
    if (feedback !== undefined && this.#continuations < MOST_CONTINUATIONS) {
      this.#continuations++;
      return feedback;
    }
    if (feedback !== undefined) {
      const message = `Hooks have sent the agent back ${MOST_CONTINUATIONS} times, so the turn ends without this: ${feedback.text}`;
      runtime.events.warn(message);
    }
    return this.#checkOutput(tally.answer);
  }

  async #checkOutput(text: string): Promise<Said | undefined> {
    const { checker } = this.#request;
    if (checker === undefined) return undefined;
    const checked = await readOutput(text, checker);
    this.#stopping.throwIfAborted();
    if ("value" in checked) {
      this.output = this.#parts.secrets.mask(checked.value);
      return undefined;
    }
    const message = `The answer does not fit the schema. ${checked.problems.join("; ")}`;
    const last = `${message.replace(/\.$/, "")}. The agent was asked ${MOST_REPAIRS + 1} times.`;
    if (this.#repairs === MOST_REPAIRS) throw new ReinsError("invalid_output", last);
    const counts = { attempt: ++this.#repairs, maxAttempts: MOST_REPAIRS };
    this.#parts.events.publish({ type: "retry", ...counts, code: "invalid_output", message });
    return { text: repairRequest(checked.problems, checker), own: [] };
  }
}
