import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { contentLength, lines } from "../../src/wire/framing.ts";
import { holds } from "../support/property.ts";

function split(framing, bytes, cuts = [], maxBytes) {
  const seen = [];
  const splitter = framing.split(
    { onText: (text) => seen.push(text), onTooLong: () => seen.push("(too long)") },
    maxBytes,
  );
  const places = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (const [index, place] of places.slice(1).entries()) splitter.push(bytes.subarray(places[index], place));
  splitter.end();
  return seen;
}

describe.each(Object.entries({ lines, contentLength }))("%s", (_name, framing) => {
  test("gives the same frames however the bytes are cut", () => {
    const frames = fc.array(fc.string({ unit: "binary" }).map((text) => JSON.stringify({ text: `${text}\u2028é🙂` })));
    holds(
      fc.property(frames, fc.array(fc.nat()), (texts, cuts) => {
        expect(split(framing, Buffer.from(texts.map(framing.wrap).join("")), cuts)).toEqual(texts);
      }),
    );
  });

  test("a 64 MB frame arrives whole from reads of 64 KB", () => {
    const bytes = Buffer.from(framing.wrap("é".repeat(2 ** 25)));
    const cuts = Array.from({ length: 1024 }, (_, index) => index * 65_535);
    expect(split(framing, bytes, cuts).map((text) => text === "é".repeat(2 ** 25))).toEqual([true]);
  });

  test("skips a frame over the limit, and reads on", () => {
    const bytes = Buffer.from(["before", "x".repeat(100), "after"].map(framing.wrap).join(""));
    holds(
      fc.property(fc.array(fc.nat()), (cuts) => {
        expect(split(framing, bytes, cuts, 50)).toEqual(["before", "(too long)", "after"]);
      }),
    );
  });

  test("passes on a banner with CRLF, and half a frame at the end", () => {
    const bytes = Buffer.from(`Welcome\r\n\r\n${framing.wrap("{}")}${framing.wrap('{"cut":true}').slice(0, -6)}`);
    expect(split(framing, bytes)).toEqual(["Welcome", "{}", expect.stringMatching(/^\{"cut":?$/)]);
  });
});
