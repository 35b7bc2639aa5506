import type { Emit, EventOf } from "../../../driver/contract.ts";
import { dateAt, type JsonObject, num, obj, objects, str } from "../../../support/json.ts";
import type { RpcPeer } from "../../../wire/rpc.ts";

const MAIN_LIMIT = "codex";
const MINUTE_MS = 60_000;
const NAMED_TIME = /try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i;

const used = (window: JsonObject): number => Math.min(num(window.usedPercent) ?? 0, 100);

/** The fullest of a limit's windows. Of two that are full, the one that opens last. */
function fullest(limit: JsonObject): JsonObject | undefined {
  const resets = (window: JsonObject): number => num(window.resetsAt) ?? 0;
  return objects([limit.primary, limit.secondary]).sort((a, b) => used(b) - used(a) || resets(b) - resets(a))[0];
}

/** When all the full windows of a limit have opened again. */
export function resetOf(limit: JsonObject): Date | undefined {
  const window = obj(fullest(limit));
  return used(window) === 100 ? dateAt(num(window.resetsAt)) : undefined;
}

/** Providers without a plan send the frame with no window. */
export function rateLimitEvent(limit: JsonObject): EventOf<"rate_limit"> | undefined {
  const window = fullest(limit);
  if (window === undefined) return undefined;
  const { hasCredits, unlimited } = obj(limit.credits);
  const goesOn = (hasCredits === true || unlimited === true) && limit.spendControlReached !== true;
  const whenFull = goesOn ? "warning" : "rejected";
  const minutes = num(window.windowDurationMins);
  const name = limit.limitId === MAIN_LIMIT ? undefined : str(limit.limitName ?? limit.limitId);
  return {
    type: "rate_limit",
    status: limit.rateLimitReachedType ? "rejected" : used(window) === 100 ? whenFull : "allowed",
    window: [name, minutes && `${minutes} minutes`].filter(Boolean).join(": ") || undefined,
    utilization: used(window) / 100,
    resetsAt: dateAt(num(window.resetsAt))?.toISOString(),
  };
}

/** Of several limits in one reply, Codex passes on only the last (seen in 0.177.3). This asks for the plan's main one. */
export class MainLimit {
  readonly #rpc: RpcPeer;
  readonly #emit: Emit;
  #hasAsked = false;

  constructor(rpc: RpcPeer, emit: Emit) {
    this.#rpc = rpc;
    this.#emit = emit;
  }

  /** Asks at most once a turn. The turn does not wait for the answer, and does not need one. */
  watch(method: string, params: JsonObject): void {
    if (method === "turn/started") this.#hasAsked = false;
    if (method !== "account/rateLimits/updated" || this.#hasAsked) return;
    if ((obj(params.rateLimits).limitId ?? MAIN_LIMIT) === MAIN_LIMIT) return;
    this.#hasAsked = true;
    this.#ask().catch(() => {});
  }

  async #ask(): Promise<void> {
    const { rateLimits } = await this.#rpc.request("account/rateLimits/read", {});
    const event = rateLimitEvent(obj(rateLimits));
    if (event !== undefined) this.#emit(event);
  }
}

/** When to try again after a plan's limit. The reset in the error's body reaches only the message, cut to the minute. */
export function retryTime(
  message: string,
  windowsOpenAt: Date | undefined,
  zone: string | undefined,
): Date | undefined {
  const named = namedTime(message, zone);
  return Number.isNaN(named) || Number(windowsOpenAt) >= named ? windowsOpenAt : new Date(named + MINUTE_MS);
}

/** Reads "Jan 3rd, 2027 4:09 AM", or "4:09 AM" for today, on the clock of Codex's zone. NaN if it cannot. */
function namedTime(message: string, zone: string | undefined): number {
  const [, month, day, year, time] = NAMED_TIME.exec(message) ?? [];
  // Without `TZ` Codex has the system's zone, which a host with a `TZ` of its own does not know.
  if (time === undefined || (zone === undefined && process.env.TZ !== undefined)) return Number.NaN;
  try {
    const style = { dateStyle: "short", timeStyle: "medium", timeZone: zone?.replace(/^:/, "") } as const;
    const clock = new Intl.DateTimeFormat("sv", style);
    const offsetAt = (ms: number): number => Date.parse(`${clock.format(ms)}Z`) - Math.floor(ms / 1000) * 1000;
    const date = month ? `${month} ${day} ${year}` : clock.format().slice(0, 10);
    const shown = Date.parse(`${date} ${time} UTC`);
    return shown - offsetAt(shown - offsetAt(shown));
  } catch {
    // The zone has no name that Node knows.
    return Number.NaN;
  }
}
