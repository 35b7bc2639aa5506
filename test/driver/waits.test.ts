import fc from "fast-check";
import { expect, test } from "vitest";
import { resetTimeIn } from "../../src/driver/kit/waits.ts";
import { holds } from "../support/property.ts";

const NOW = Date.UTC(2026, 0, 1);
const waitIn = (message) => (resetTimeIn(message, NOW)?.getTime() ?? Number.NaN) - NOW;

const UNITS = [
  [7 * 86_400_000, "w", "week", "weeks"],
  [86_400_000, "d", "day", "days"],
  [3_600_000, "h", "hr", "hrs", "hour", "hours"],
  [60_000, "m", "min", "mins", "minute", "minutes"],
  [1000, "s", "sec", "secs", "second", "seconds"],
  [1, "ms", "millisecond", "milliseconds"],
];
const amount = ([ms, ...names]) =>
  fc
    .tuple(fc.integer({ min: 1, max: 999 }), fc.constantFrom("", " "), fc.constantFrom(...names))
    .map((words) => ({ ms: words[0] * Number(ms), text: words.join("") }));
const amounts = fc.subarray(UNITS, { minLength: 1 }).chain((units) => fc.tuple(...units.map(amount)));
const lead = fc.constantFrom(
  "Try again in ",
  "Please retry in ",
  "Your quota will reset after ",
  "Resets in ~",
  "Wait ",
);
const before = fc.constantFrom("", "429: ", "Limit 30000, used 29000 in 1 min. ");
const behind = fc.constantFrom("", ".", ". It allows 5 more in 3 days.", ", 5 messages are left", " 2 more times");

test("a wait is the sum of its parts, however they are spelt and whatever surrounds them", () =>
  holds(
    fc.property(
      before,
      lead,
      amounts,
      fc.constantFrom("", " ", ", ", " and "),
      behind,
      (start, words, parts, gap, end) => {
        const message = start + words + parts.map(({ text }) => text).join(gap) + end;
        expect(waitIn(message), message).toBe(parts.reduce((sum, { ms }) => sum + ms, 0));
      },
    ),
  ));

test("a time with its zone is that time", () =>
  holds(
    fc.property(
      fc.nat(10 ** 8),
      fc.integer({ min: -11, max: 12 }),
      fc.constantFrom("T", " ", " at "),
      (seconds, hours, gap) => {
        const local = new Date(NOW + seconds * 1000 + hours * 3_600_000).toISOString().slice(0, 19).replace("T", gap);
        const zone = hours === 0 ? " UTC" : `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}:00`;
        expect(waitIn(`You will regain access on ${local}${zone}.`)).toBe(seconds * 1000);
      },
    ),
  ));

test("any text gives a valid time or none", () => {
  const word = fc.oneof(fc.string(), lead, fc.constantFrom("9".repeat(30), "1.5", "days", "s", "2026-13-45T99:99Z"));
  return holds(
    fc.property(fc.array(word), (words) => {
      expect(resetTimeIn(words.join(""), NOW)?.getTime() ?? NOW).toBeGreaterThanOrEqual(NOW);
    }),
  );
});

test.each([
  ["Please retry in 23.4s.", 23_400],
  ["Suggested retry after 7200s.", 7_200_000],
  ["Try again in 1 month.", Number.NaN],
  ["Try again with 20 messages or fewer.", Number.NaN],
  ["Retry failed for 3 different models.", Number.NaN],
  ["Try again later.", Number.NaN],
  ["Resets at 2026-01-02 10:00.", Number.NaN],
])("%s", (message, ms) => expect(waitIn(message)).toBe(ms));
