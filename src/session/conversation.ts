import type { Connection, Finish, Prompt } from "../driver/driver.ts";
import { ReinsError } from "../core/errors.ts";
import { unlessAborted } from "../support/waiting.ts";
import { outputRequest, readOutput, repairRequest } from "../tools/output.ts";
import { gap } from "./plan/plan.ts";
import type { TurnRequest } from "./turn/request.ts";
import type { Runtime } from "./runtime.ts";
import type { Tally } from "./turn/tally.ts";

const MOST_CONTINUATIONS = 5;
const MOST_REPAIRS = 2;

export interface ConversationParts {
  runtime: Runtime;
  connection: Connection;
  tally: Tally;
  /** Fires when the turn is stopped. */
  stopping: AbortSignal;
}

/** All that one turn says to the agent: the prompt, what steers it, the hooks' feedback, and requests to repair the output. */
export class Conversation {
  /** The prompt that the agent is working on. */
  prompted: Promise<Finish> | undefined;
  /** The checked value, once there is one. */
  output: unknown;
  /** Nothing more will be said. */
  isOver = false;
  readonly #parts: ConversationParts;
  readonly #request: TurnRequest;
  /** Steering that found the agent between prompts. It goes with the next. */
  readonly #unsaid: string[] = [];
  #deliveries: Promise<unknown> = Promise.resolve();
  #undelivered = 0;
  #continuations = 0;
  #repairs = 0;

  constructor(parts: ConversationParts, request: TurnRequest) {
    this.#parts = parts;
    this.#request = request;
  }

  agentIsReady(): Promise<void> {
    return this.#unlessStopped(this.#parts.connection.ready?.() ?? Promise.resolve());
  }

  async run(): Promise<Finish> {
    const { runtime, stopping } = this.#parts;
    const { text, images, checker, options } = this.#request;
    const problem = options.expand ? gap(runtime.plan.driver, "expand") : undefined;
    if (problem !== undefined) runtime.events.publish({ type: "warning", message: problem });
    const opening = [await this.#screen(text), ...(checker ? [outputRequest(checker)] : [])];
    let ending = await this.#say(opening, { images, expand: options.expand === true && problem === undefined });

    while (ending === "completed") {
      // The answer is in, so an agent that exits now does not fail the turn.
      const objection = this.#isSteered ? undefined : await unlessAborted(this.#objection(), stopping);
      if (objection === undefined && !this.#isSteered) break;
      await unlessAborted(this.#deliveries, stopping);
      if (objection === undefined && this.#unsaid.length === 0) continue;
      await this.agentIsReady();
      ending = await this.#say(objection === undefined ? [] : [objection], { images: [], expand: false });
    }
    this.isOver = true;
    return ending;
  }

  /** Texts are delivered in the order of the calls. */
  steer(text: string): Promise<void> {
    this.#undelivered++;
    const delivery = this.#deliveries
      .then(async () => {
        const screened = await this.#screen(text);
        const taken = this.prompted && (await this.#unlessStopped(this.#parts.connection.steer?.(screened)));
        if (!taken) this.#unsaid.push(screened);
      })
      .finally(() => this.#undelivered--);
    this.#deliveries = delivery.catch(() => {});
    return delivery;
  }

  get #isSteered(): boolean {
    return this.#undelivered > 0 || this.#unsaid.length > 0;
  }

  /** Waits for `work`, and throws as soon as the turn is stopped or the agent is gone. */
  async #unlessStopped<Value>(work: Promise<Value> | Value): Promise<Value> {
    const { runtime, stopping } = this.#parts;
    const value = await unlessAborted(unlessAborted(Promise.resolve(work), runtime.host.signal), stopping);
    stopping.throwIfAborted();
    return value;
  }

  /** The caller's text with the hooks' context. Throws if they refuse it. */
  async #screen(text: string): Promise<string> {
    const checked = await this.#unlessStopped(this.#parts.runtime.hooks.prompt(text));
    if ("refusal" in checked) throw new ReinsError("turn_failed", `A hook refused the prompt: ${checked.refusal}`);
    return checked.text;
  }

  async #say(texts: string[], rest: Pick<Prompt, "images" | "expand">): Promise<Finish> {
    const { runtime, connection, stopping } = this.#parts;
    if (!runtime.spending.mayGoOn()) throw runtime.spending.stopped;
    const text = [...texts, ...this.#unsaid.splice(0)].join("\n\n");
    const prompt = { text, ...rest, outputSchema: this.#request.checker?.jsonSchema };
    void runtime.link.mark?.({ prompt: text });
    runtime.host.signal.throwIfAborted();
    this.prompted = unlessAborted(connection.prompt(prompt), runtime.host.signal);
    const ending = await unlessAborted(this.prompted, stopping);
    this.prompted = undefined;
    return ending;
  }

  /** Why the agent must go back to work, if it must. */
  async #objection(): Promise<string | undefined> {
    const { runtime, tally } = this.#parts;
    const { text } = tally.summary();
    const feedback = await runtime.hooks.turnEnd(text, this.#continuations);
    if (feedback !== undefined && this.#continuations < MOST_CONTINUATIONS) {
      this.#continuations++;
      return feedback;
    }
    if (feedback !== undefined) {
      const message = `Hooks have sent the agent back ${MOST_CONTINUATIONS} times, so the turn ends without this: ${feedback}`;
      runtime.events.publish({ type: "warning", message });
    }
    return this.#checkOutput(text);
  }

  async #checkOutput(text: string): Promise<string | undefined> {
    const { checker } = this.#request;
    if (checker === undefined) return undefined;
    const checked = await readOutput(text, checker);
    this.#parts.stopping.throwIfAborted();
    if ("value" in checked) {
      this.output = checked.value;
      return undefined;
    }
    const message = `The answer does not fit the schema. ${checked.problems.join("; ")}`;
    if (this.#repairs === MOST_REPAIRS) {
      throw new ReinsError(
        "invalid_output",
        `${message.replace(/\.$/, "")}. The agent was asked ${MOST_REPAIRS + 1} times.`,
      );
    }
    const attempt = ++this.#repairs;
    this.#parts.runtime.events.publish({
      type: "retry",
      attempt,
      maxAttempts: MOST_REPAIRS,
      code: "invalid_output",
      message,
    });
    return repairRequest(checked.problems, checker);
  }
}
