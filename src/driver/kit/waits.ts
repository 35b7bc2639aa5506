/** Each unit's spellings, and its length. A word that only begins like one, such as "month" or "messages", is none. */
const UNITS: readonly (readonly [string, number])[] = [
  ["ms|milliseconds?", 1],
  ["s|secs?|seconds?", 1000],
  ["m|mins?|minutes?", 60_000],
  ["h|hrs?|hours?", 3_600_000],
  ["d|days?", 86_400_000],
  ["w|weeks?", 604_800_000],
];
const AMOUNT = `(\\d+(?:\\.\\d+)?) ?(?:${UNITS.map(([names]) => `(${names})`).join("|")})(?![a-z])`;
const WAIT = new RegExp(`\\b(?:again|retry(?:ing)?|resets?|wait)\\b[^.\\d]{0,24}((?:${AMOUNT}(?:,? and |,? )?)+)`, "i");
const ISO_TIME =
  /\b(?:again|resets?|until|access)\b[^.\d]{0,24}(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|UTC|[+-]\d\d:\d\d)/i;

/** A wait that is longer than this ends the turn as `rate_limited`. A shorter one is the agent's own retry. */
export const LONGEST_RETRY_WAIT_MS = 60_000;

/** The time that a `Retry-After` header names, in seconds from now or as a date. */
export function retryAfter(header: string | undefined = "", now = Date.now()): Date | undefined {
  const date = new Date(/^[\d.]+$/.test(header) ? now + Number(header) * 1000 : Date.parse(header));
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** When a limit resets, if a message says so: "Try again in 2h 5m", "retry in 23.4s", or a date with its zone. */
export function resetTimeIn(message: string, now = Date.now()): Date | undefined {
  const [, day, time, zone = ""] = ISO_TIME.exec(message) ?? [];
  const amounts = [...(WAIT.exec(message)?.[1] ?? "").matchAll(new RegExp(AMOUNT, "gi"))];
  const waitMs = amounts.reduce(
    (sum, [, count, ...units]) => sum + Number(count) * (UNITS[units.findIndex(Boolean)]?.[1] ?? 0),
    0,
  );
  const date = day ? new Date(`${day}T${time}${zone.replace(/utc/i, "Z")}`) : new Date(now + Math.ceil(waitMs));
  return (day || amounts.length > 0) && !Number.isNaN(date.getTime()) ? date : undefined;
}
