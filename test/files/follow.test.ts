import { appendFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Follower } from "../../src/files/follow.ts";
import { scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

test("a line that is half written arrives whole, wherever the writes are cut", () => {
  const folder = scratch();
  let count = 0;
  const records = fc.array(
    fc.string({ unit: "grapheme" }).map((text) => JSON.stringify({ text })),
    { minLength: 1 },
  );
  const property = fc.property(records, fc.array(fc.nat(200)), (lines, cuts) => {
    const path = join(folder, `${count++}.jsonl`);
    const seen = [];
    const follower = new Follower(path, (line) => seen.push(line));
    follower.read();
    const bytes = Buffer.from(`${lines.join("\n")}\n`);
    let at = 0;
    for (const cut of [...cuts.sort((a, b) => a - b), bytes.length + 200]) {
      appendFileSync(path, bytes.subarray(at, cut));
      at = cut;
      follower.read();
    }
    expect(seen).toEqual(lines);
  });
  holds(property, 100);
});
