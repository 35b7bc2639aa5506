import type { ErrorCode } from "../../core/types.ts";
import type { Connection, EventOf, ToolCall } from "../../driver/contract.ts";
import type { Effect, Hook, Occasion, SessionFacts } from "../../hooks/hook.ts";
import { messageOf } from "../../support/errors.ts";
import { settlesWithin } from "../../support/waiting.ts";
import type { EventStream } from "../events/event-stream.ts";
import type { Lifecycle } from "../lifecycle.ts";
import type { LoadedHooks } from "../plan/load-hooks.ts";
import type { Plan } from "../plan/plan.ts";
import { Caller, type Reply } from "./caller.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** A close should not be held up for long, unless the caller says so. */
const SESSION_END_TIMEOUT_MS = 10_000;
/** How long hooks that only observe may go on once their turn or session is stopping. */
const OBSERVER_GRACE_MS = 1500;

/** Text for the model, and the pieces of it that the caller and the hooks wrote. */
export interface Said {
  text: string;
  own: string[];
}

export function together(pieces: readonly Said[]): Said {
  return { text: pieces.map(({ text }) => text).join("\n\n"), own: pieces.flatMap(({ own }) => own) };
}

/** Runs a session's hooks in order, and reports each run. A hook that guards and fails denies; any other warns. */
export class HookRunner {
  readonly #loaded: LoadedHooks;
  readonly #plan: Plan;
  readonly #life: Lifecycle;
  readonly #events: EventStream;
  readonly #observers: Caller;
  readonly #background: Caller;
  readonly #inBackground = new Set<Promise<unknown>>();
  /** No hook runs before it is set. */
  #connection: Connection | undefined;
  #afterTools: Promise<void> = Promise.resolve();
  /** Text for the model that waits for the next prompt. */
  #pendingContext: string[] = [];
  /** Objections to finished calls, for which the agent is sent back when it stops. */
  #feedback: Said[] = [];

  constructor(loaded: LoadedHooks, plan: Plan, life: Lifecycle, events: EventStream) {
    this.#loaded = loaded;
    this.#plan = plan;
    this.#life = life;
    this.#observers = new Caller(life.inContext);
    this.#background = new Caller(life.inContext);
    this.#events = events;
  }

  get busy(): boolean {
    return this.#observers.busy;
  }

  /** Takes what the hooks of the agent before have yet to say. */
  async takeOver(previous: HookRunner): Promise<void> {
    await previous.#settle();
    this.#pendingContext.unshift(...previous.#pendingContext.splice(0));
    this.#feedback.unshift(...previous.#feedback.splice(0));
  }

  async sessionStart(connection: Connection, resumed: boolean): Promise<void> {
    this.#connection = connection;
    for await (const effect of this.#run(() => ({ point: "sessionStart", resumed }))) this.#warnOfBlock(effect);
  }

  /** The prompt with the hooks' context, or why they refuse it. */
  async prompt(prompt: string): Promise<Said | { refusal: string }> {
    const waiting = [...this.#pendingContext];
    for await (const { block, stop } of this.#run(() => ({ point: "prompt", prompt }))) {
      const refusal = block ?? stop;
      if (refusal === undefined) continue;
      this.#pendingContext = waiting;
      return { refusal };
    }
    return this.#withContext({ text: prompt, own: [prompt] });
  }

  /** Each hook sees the call as the one before left it. `rewrite` applies a change, or throws. */
  async beforeTool(
    original: ToolCall,
    rewrite: (call: ToolCall, effect: Effect) => ToolCall,
  ): Promise<{ call: ToolCall; ask: boolean; approves: boolean } | { denial: string; interrupt: boolean }> {
    await this.#afterTools;
    const outcome = { call: original, ask: false, approves: false };
    for await (const effect of this.#run(() => ({ point: "beforeTool", call: outcome.call }))) {
      const denial = effect.block ?? effect.stop;
      if (denial !== undefined) return { denial, interrupt: effect.stop !== undefined };
      try {
        if (effect.changes !== undefined) outcome.call = rewrite(outcome.call, effect);
      } catch (error) {
        return {
          denial: `A hook's change to this call cannot be made, so it is denied: ${messageOf(error)}`,
          interrupt: false,
        };
      }
      outcome.ask ||= effect.ask ?? false;
      outcome.approves ||= effect.approves ?? false;
    }
    return outcome;
  }

  afterTool(occasion: Extract<Occasion, { point: "afterTool" }>): void {
    if (!this.#loaded.hooks.some(({ point }) => point === "afterTool")) return;
    this.#afterTools = this.#afterTools.then(async () => {
      for await (const { block, stop } of this.#run(() => occasion)) {
        if (block !== undefined)
          this.#feedback.push({ text: `After your call of ${occasion.call.nativeTool}: ${block}`, own: [block] });
        if (stop !== undefined) this.#life.interruptTurn();
      }
    });
  }

  /** The prompt that sends the agent back to work, if a hook asks for that. */
  async turnEnd(text: string, continuations: number): Promise<Said | undefined> {
    await this.#afterTools;
    const reasons = this.#feedback.splice(0);
    if (reasons.length === 0) {
      for await (const { block, stop } of this.#run(() => ({ point: "turnEnd", text, continuations }))) {
        if (stop !== undefined) return undefined;
        if (block !== undefined) reasons.push({ text: block, own: [block] });
      }
    }
    const feedback = together(reasons);
    return reasons.length === 0
      ? undefined
      : this.#withContext({ ...feedback, text: `Feedback from a hook:\n${feedback.text}` });
  }

  /** Ends what is left of a turn's hooks, so that none of them reports into the next. */
  async endTurn(): Promise<void> {
    await this.#settle();
    this.#feedback = [];
  }

  async #settle(): Promise<void> {
    if (this.#observers.busy && !(await settlesWithin(this.#afterTools, OBSERVER_GRACE_MS)))
      this.#observers.refuseAll();
    await this.#afterTools;
    this.#observers.resume();
  }

  async release(cause: ErrorCode): Promise<void> {
    if (this.#connection === undefined) return;
    for await (const effect of this.#run(() => ({ point: "sessionEnd", cause }))) this.#warnOfBlock(effect);
    await settlesWithin(Promise.all(this.#inBackground), OBSERVER_GRACE_MS);
    this.#background.refuseAll();
    await this.#loaded.release();
  }

  #withContext(said: Said): Said {
    const contexts = this.#pendingContext.splice(0);
    return together([
      said,
      ...contexts.map((one) => ({ text: `<hook-context>\n${one}\n</hook-context>`, own: [one] })),
    ]);
  }

  #warnOfBlock({ block, stop }: Effect): void {
    const reason = block ?? stop;
    if (reason !== undefined) this.#events.warn(`A hook objected where nothing can be blocked: ${reason}`);
  }

  /** Yields the effect of each run. `occasion` is asked afresh for each hook. */
  async *#run(occasion: () => Occasion): AsyncGenerator<Effect> {
    const { point } = occasion();
    const { caller } = this.#life;
    const { options, places, policy } = this.#plan;
    const facts = (): SessionFacts => {
      const { info, transcriptPath } = this.#connection ?? {};
      const sessionId = info?.sessionId ?? "";
      return { sessionId, agent: options.agent, cwd: places.cwd, mode: policy.mode, transcriptPath };
    };
    const usual = options.timeouts?.hookMs ?? (point === "sessionEnd" ? SESSION_END_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);
    for (const hook of this.#loaded.hooks.filter((one) => one.point === point)) {
      const limits = { timeoutMs: hook.timeoutMs ?? usual };
      const runs = await hook.runs(occasion(), facts()).catch((error: unknown) => [() => Promise.reject(error)]);
      for (const run of runs) {
        if (hook.background) {
          const running = this.#background.ask(run, limits).then((reply) => this.#report(hook, reply));
          this.#inBackground.add(running);
          void running.finally(() => this.#inBackground.delete(running));
        } else {
          const asker = point === "afterTool" ? this.#observers : point === "sessionEnd" ? this.#background : caller;
          yield this.#report(hook, await asker.ask(run, limits));
        }
      }
    }
  }

  #report({ point, event, label, background }: Hook, reply: Reply<Effect>): Effect {
    const report = (outcome: EventOf<"hook">["outcome"], output: string | undefined): void =>
      this.#events.publish({ type: "hook", source: "reins", event, outcome, output });
    if (reply.outcome !== "answered") {
      const failure = `The hook ${label} failed: ${reply.reason}`;
      report("error", failure);
      if (reply.outcome !== "withdrawn") this.#events.warn(failure);
      return (point === "prompt" || point === "beforeTool") && !background ? { block: failure } : {};
    }
    const { block, stop, context, message } = reply.value;
    const objection = block ?? stop;
    report(objection === undefined ? "success" : "blocked", objection);
    if (message) this.#events.warn(message);
    if (context) this.#pendingContext.push(context);
    return reply.value;
  }
}
