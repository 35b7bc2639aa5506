import type { Failure, SessionOptions } from "../../core/types.ts";

/** How long an agent is passed over when its provider named no time. */
const UNTIMED_MS = 5 * 60_000;

/** A job's own agent has the place 0, and its fallbacks follow. */
function keysOf({ agent, model, fallback = [] }: SessionOptions): string[] {
  return [[agent, model], ...fallback].map((one) => JSON.stringify(one));
}

/** What the jobs of one process have learnt of their agents' limits, so that the next job need not meet them again. */
export class Limits {
  readonly #until = new Map<string, number>();

  note(options: SessionOptions, place: number, { code, retryAt }: Pick<Failure, "code" | "retryAt">): void {
    if (code !== "rate_limited" && code !== "billing") return;
    this.#until.set(keysOf(options)[place] ?? "", retryAt ? Date.parse(retryAt) : Date.now() + UNTIMED_MS);
  }

  /** The places of the agents to try, in order. `first` is the one that holds the job's session. Never empty. */
  order(options: SessionOptions, first?: number): number[] {
    const ends = this.#ends(options);
    const free = [...ends.keys()].filter((place) => (ends[place] as number) <= Date.now() && place !== first);
    if (first !== undefined) return [first, ...free];
    return free.length > 0 ? free : [ends.indexOf(Math.min(...ends))];
  }

  /** When the first of a job's agents is free again, as an ISO 8601 time. */
  firstEnd(options: SessionOptions): string {
    return new Date(Math.max(Date.now(), Math.min(...this.#ends(options)))).toISOString();
  }

  #ends(options: SessionOptions): number[] {
    return keysOf(options).map((key) => this.#until.get(key) ?? 0);
  }
}
