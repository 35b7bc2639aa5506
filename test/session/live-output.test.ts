import fc from "fast-check";
import { expect, test } from "vitest";
import { LiveOutput } from "../../src/session/calls/live-output.ts";
import { Secrets } from "../../src/session/events/secrets.ts";
import { holds } from "../support/property.ts";

// One ends as it begins, and one is the start of another.
const SECRETS = { A_TOKEN: "abc-first-secret-abc", B_TOKEN: "second-secret", C_TOKEN: "second-secret-and-more" };
const secrets = new Secrets(SECRETS);
const ends = fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 });

/** Where each piece of a text ends, if their lengths repeat. */
function cuts(text, lengths) {
  const found = [];
  for (let at = 0; at < text.length; ) {
    at += lengths[found.length % lengths.length];
    found.push(Math.min(at, text.length));
  }
  return found;
}

test("pieces, each masked alone, add up to the masked whole, wherever they are cut", () => {
  const words = fc.array(fc.constantFrom(...Object.values(SECRETS), "abc", "second-", " ", "\n"));
  holds(
    fc.property(words, ends, (parts, lengths) => {
      const text = `$ ${parts.join("")}$`;
      const live = new LiveOutput(secrets);
      const pieces = cuts(text, lengths).map((end, index, all) => live.append(text.slice(all[index - 1], end)));
      expect(pieces.map((piece) => secrets.mask(piece)).join("")).toBe(secrets.mask(text));
    }),
  );
});

test("output that begins inside a secret does not show the rest of it", () => {
  const live = new LiveOutput(secrets);
  expect(["first-", "secret-abc is it\n"].map((piece) => live.append(piece))).toEqual(["", "[secret] is it\n"]);
});

const LINES = Array.from({ length: 300 }, (_, index) => `line ${index}\n`).join("");
function viewed(text, lengths, width) {
  const live = new LiveOutput(secrets);
  return cuts(text, lengths).reduce((all, end) => all + live.replace(text.slice(Math.max(0, end - width), end)), "");
}

test.each([Number.POSITIVE_INFINITY, 100])("views of the last %d characters give the output once", (width) => {
  holds(fc.property(ends, (lengths) => void expect(viewed(LINES, lengths, width)).toBe(LINES)));
});

test("views that skip output give lines in order, and none twice", () => {
  const shown = viewed(LINES, [45, 200, 30], 60)
    .match(/(?<=^line )\d+$/gm)
    .map(Number);
  // A line that was cut off by a skip has lost digits.
  const whole = shown.filter((number, index) => number >= (shown[index - 1] ?? 0) / 5);
  expect(whole.length).toBeGreaterThan(100);
  expect(whole).toEqual([...new Set(whole)].sort((a, b) => a - b));
});

test("a view that repeats, or that is cut inside a character, adds nothing of its own", () => {
  const live = new LiveOutput(secrets);
  expect(["One \ufffd", "One é", "One é", "One"].map((view) => live.replace(view))).toEqual(["One ", "é", "", ""]);
});
