import { ReinsError } from "../../core/errors.ts";
import type { ModelUsage, Usage } from "../../core/types.ts";
import type { Connection, DriverEvent, EventOf } from "../../driver/contract.ts";
import { addUsage, isSpent, plausible, withUsage } from "../../driver/kit/usage.ts";
import type { Words } from "../../support/problems.ts";
import { named, say, textIn, unsupported } from "../../support/problems.ts";
import type { EventStream } from "../events/event-stream.ts";
import { BEST_EFFORT, type Plan } from "../plan/plan.ts";
import { estimateCost } from "./pricing.ts";

type Metric = EventOf<"budget">["metric"];

/** More than one reply holds, so by then the agent has had a model call to report. */
const MOST_UNMETERED_CALLS = 50;

const dollars = (usd: number): string => `$${Number(usd.toPrecision(4))}`;
const tokens = (count: number): string => `${count.toLocaleString("en-US")} tokens`;

/** Counts and prices what a session spends, reports its thresholds, and stops it at its caps. */
export class Spending {
  usage: Usage = { byModel: {} };
  /** Why the session must not go on, once that is so. */
  stopped: ReinsError | undefined;
  readonly #onStop: (error: ReinsError) => void;
  #plan: Plan;
  readonly #events: EventStream;
  readonly #thresholds: Record<Metric, number[]>;
  readonly #warned = new Set<string>();
  #turns = 0;
  /** Of the agent at work. */
  #toolCalls = 0;
  /** What the agents before it used. */
  #earlierTokens = 0;

  constructor(plan: Plan, events: EventStream, onStop: (error: ReinsError) => void) {
    this.#onStop = onStop;
    this.#plan = plan;
    this.#events = events;
    const list = (metric: Metric): number[] =>
      [...new Set([plan.options.budget?.thresholds?.[metric] ?? []].flat())].sort((a, b) => a - b);
    this.#thresholds = { costUsd: list("costUsd"), turns: list("turns"), tokens: list("tokens") };
  }

  /** Goes on counting for the agent that takes over. */
  follow(plan: Plan): void {
    [this.#plan, this.#toolCalls, this.#earlierTokens] = [plan, 0, this.#tokens];
  }

  get #tokens(): number {
    return (this.usage.inputTokens ?? 0) + (this.usage.outputTokens ?? 0);
  }

  /** Takes a driver's report of usage, and publishes it with its cost. */
  add({ costFollows, ...report }: Extract<DriverEvent, { type: "usage" }>): void {
    const event = { ...report, usage: plausible(report.usage) };
    const needsPrice = event.usage.costUsd === undefined && !costFollows && isSpent(event.usage);
    const costUsd = needsPrice ? estimateCost(event.model, event.usage, this.#plan.prices) : undefined;
    const estimate: ModelUsage = costUsd === undefined ? {} : { costUsd, costSource: "estimated" };
    const usage = addUsage(event.usage, estimate);
    this.usage = withUsage(this.usage, event.model, usage);
    this.#events.publish({ ...event, usage });
    this.#report("costUsd", this.usage.costUsd);
    this.#report("tokens", this.#tokens);
    this.#enforce((spent, cap) => spent > cap);
    if (needsPrice && costUsd === undefined) this.#stop(this.#unpriced(event.model));
  }

  /** Whether anything is left for another model call. If not, the session is stopped. */
  mayGoOn(): boolean {
    this.#enforce((spent, cap) => spent >= cap);
    return this.stopped === undefined;
  }

  mayCallTool(): boolean {
    if (++this.#toolCalls > MOST_UNMETERED_CALLS) this.#stop(this.#unmetered());
    return this.mayGoOn();
  }

  turnCompleted(): void {
    this.#report("turns", ++this.#turns);
    // The turn is over and no harm was done, but the next might not be so short.
    const problem = this.#unmetered();
    if (problem !== undefined) this.#warn(problem);
  }

  /** Throws `unsupported` if a cap on cost could not be kept with this model. Without `connection`, it judges by the driver alone. */
  async assertPriced(model: string | undefined, connection?: Connection, plan: Plan = this.#plan): Promise<void> {
    const { caps, driver, prices } = plan;
    if (caps.maxCostUsd === undefined || model === undefined || driver.modelAliases?.test(model)) return;
    if (driver.capabilities.cost.supported && ((await connection?.reportsCost?.(model)) ?? true)) return;
    const problem = estimateCost(model, {}, prices) === undefined ? this.#unpriced(model) : undefined;
    if (problem !== undefined) throw problem;
  }

  #unpriced(model: string): ReinsError | undefined {
    const unknown = `No price is known for the model "${model}"`;
    const file = `{${JSON.stringify(model)}: {"inputUsdPerMillion": <dollars>, "outputUsdPerMillion": <dollars>}}`;
    const cure = say`Give {prices} a JSON file with the provider's prices: ${file}.`;
    if (this.#plan.caps.maxCostUsd !== undefined) {
      return this.#cannotKeep(
        say`${unknown}, so {budget.maxCostUsd} cannot be enforced. ${cure} Or cap {budget.maxTotalTokens} instead.`,
      );
    }
    if (this.#thresholds.costUsd.length > 0) this.#warn(say`${unknown}, so thresholds leave its cost out. ${cure}`);
    return undefined;
  }

  #unmetered(): ReinsError | undefined {
    if (this.#tokens > this.#earlierTokens || !this.#plan.driverOptions.capped) return undefined;
    return this.#cannotKeep("The model's provider reports no usage, so the budget cannot be enforced.");
  }

  #cannotKeep(message: Words): ReinsError | undefined {
    if (!this.#plan.options.permissions?.bestEffort) return unsupported(say`${message} ${BEST_EFFORT}`);
    this.#warn(message);
    return undefined;
  }

  #warn(message: Words): void {
    if (this.#warned.has(textIn(message))) return;
    this.#warned.add(textIn(message));
    this.#events.warn(message);
  }

  #report(metric: Metric, value: number | undefined): void {
    const waiting = this.#thresholds[metric];
    while (value !== undefined && waiting[0] !== undefined && value >= waiting[0]) {
      this.#events.publish({ type: "budget", metric, threshold: waiting.shift() as number, value });
    }
  }

  #enforce(isOver: (spent: number, cap: number) => boolean): void {
    const { maxCostUsd, maxTotalTokens } = this.#plan.caps;
    const caps = [
      { cap: maxCostUsd, spent: this.usage.costUsd ?? 0, shown: dollars, key: "maxCostUsd" },
      { cap: maxTotalTokens, spent: this.#tokens, shown: tokens, key: "maxTotalTokens" },
    ];
    for (const { cap, spent, shown, key } of caps) {
      if (cap === undefined || !isOver(spent, cap)) continue;
      const message = say`The session has used ${shown(spent)}, and its cap is ${shown(cap)}. To go on, resume it, or raise ${named(`budget.${key}`)}.`;
      this.#stop(new ReinsError("budget_exceeded", message));
    }
  }

  #stop(error: ReinsError | undefined): void {
    if (error === undefined || this.stopped !== undefined) return;
    this.stopped = error;
    this.#onStop(error);
  }
}
