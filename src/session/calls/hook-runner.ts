import { messageOf } from "../../core/errors.ts";
import type { AgentEvent } from "../../core/events.ts";
import type { ToolCall } from "../../driver/tool-table.ts";
import { settlesWithin } from "../../support/waiting.ts";
import type { Effect, Hook, Occasion, SessionFacts } from "../../hooks/hook.ts";
import { Caller, type Reply } from "./caller.ts";
import type { LoadedHooks } from "../load-hooks.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** A close should not be held up for long, unless the caller says so. */
const SESSION_END_TIMEOUT_MS = 10_000;
/** How long hooks that only observe may go on once their turn or session is stopping. */
const OBSERVER_GRACE_MS = 1500;

export interface HookRunnerContext {
  /** The one that a stopping turn withdraws its requests from. */
  caller: Caller;
  timeoutMs: number | undefined;
  facts(): SessionFacts;
  publish(event: AgentEvent): void;
  interruptTurn(): void;
}

/** Runs a session's hooks in order, and reports each run. A hook that guards and fails denies; any other warns. */
export class HookRunner {
  readonly #loaded: LoadedHooks;
  readonly #context: HookRunnerContext;
  readonly #observers = new Caller();
  readonly #background = new Caller();
  readonly #inBackground = new Set<Promise<unknown>>();
  #afterTools: Promise<void> = Promise.resolve();
  /** Text for the model that waits for the next prompt. */
  #pendingContext: string[] = [];
  /** Objections to finished calls, for which the agent is sent back when it stops. */
  #feedback: string[] = [];

  constructor(loaded: LoadedHooks, context: HookRunnerContext) {
    this.#loaded = loaded;
    this.#context = context;
  }

  get busy(): boolean {
    return this.#observers.busy;
  }

  async sessionStart(resumed: boolean): Promise<void> {
    for await (const effect of this.#run(() => ({ point: "sessionStart", resumed }))) this.#warnOfBlock(effect);
  }

  /** The prompt with the hooks' context, or why they refuse it. */
  async prompt(prompt: string): Promise<{ text: string } | { refusal: string }> {
    const waiting = [...this.#pendingContext];
    for await (const { block, stop } of this.#run(() => ({ point: "prompt", prompt }))) {
      const refusal = block ?? stop;
      if (refusal === undefined) continue;
      this.#pendingContext = waiting;
      return { refusal };
    }
    return { text: this.#withContext(prompt) };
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
        if (block !== undefined) this.#feedback.push(`After your call of ${occasion.call.nativeTool}: ${block}`);
        if (stop !== undefined) this.#context.interruptTurn();
      }
    });
  }

  /** The prompt that sends the agent back to work, if a hook asks for that. */
  async turnEnd(text: string, continuations: number): Promise<string | undefined> {
    await this.#afterTools;
    const reasons = this.#feedback.splice(0);
    if (reasons.length === 0) {
      for await (const { block, stop } of this.#run(() => ({ point: "turnEnd", text, continuations }))) {
        if (stop !== undefined) return undefined;
        if (block !== undefined) reasons.push(block);
      }
    }
    return reasons.length === 0 ? undefined : this.#withContext(`Feedback from a hook:\n${reasons.join("\n\n")}`);
  }

  /** Ends what is left of a turn's hooks, so that none of them reports into the next. */
  async endTurn(): Promise<void> {
    if (this.#observers.busy && !(await settlesWithin(this.#afterTools, OBSERVER_GRACE_MS)))
      this.#observers.refuseAll();
    await this.#afterTools;
    this.#observers.resume();
    this.#feedback = [];
  }

  /** `occasion` is absent for a session that never started. */
  async release(occasion: Extract<Occasion, { point: "sessionEnd" }> | undefined): Promise<void> {
    if (occasion !== undefined) for await (const effect of this.#run(() => occasion)) this.#warnOfBlock(effect);
    await settlesWithin(Promise.all(this.#inBackground), OBSERVER_GRACE_MS);
    this.#background.refuseAll();
    await this.#loaded.release();
  }

  #withContext(text: string): string {
    return [
      text,
      ...this.#pendingContext.splice(0).map((context) => `<hook-context>\n${context}\n</hook-context>`),
    ].join("\n\n");
  }

  #warnOfBlock({ block, stop }: Effect): void {
    const reason = block ?? stop;
    if (reason !== undefined)
      this.#context.publish({ type: "warning", message: `A hook objected where nothing can be blocked: ${reason}` });
  }

  /** Yields the effect of each run. `occasion` is asked afresh for each hook. */
  async *#run(occasion: () => Occasion): AsyncGenerator<Effect> {
    const { point } = occasion();
    const { caller, timeoutMs, facts } = this.#context;
    const usual = timeoutMs ?? (point === "sessionEnd" ? SESSION_END_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);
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
    const { publish } = this.#context;
    if (reply.outcome !== "answered") {
      const failure = `The hook ${label} failed: ${reply.reason}`;
      publish({ type: "hook", source: "reins", event, outcome: "error", output: failure });
      if (reply.outcome !== "withdrawn") publish({ type: "warning", message: failure });
      return (point === "prompt" || point === "beforeTool") && !background ? { block: failure } : {};
    }
    const { block, stop, context, message } = reply.value;
    const objection = block ?? stop;
    publish({
      type: "hook",
      source: "reins",
      event,
      outcome: objection === undefined ? "success" : "blocked",
      output: objection,
    });
    if (message) publish({ type: "warning", message });
    if (context) this.#pendingContext.push(context);
    return reply.value;
  }
}
