import { expect, test } from "vitest";
import { splitServerSentEvents } from "../../src/wire/server-sent-events.ts";

function read(stream, chunkBytes, maxBytes) {
  const seen = [];
  const sink = { onText: (text) => seen.push(text), onTooLong: () => seen.push("too long") };
  const splitter = splitServerSentEvents(sink, maxBytes);
  const bytes = Buffer.from(stream);
  for (let at = 0; at < bytes.length; at += chunkBytes) splitter.push(bytes.subarray(at, at + chunkBytes));
  splitter.end();
  return seen;
}

test.each([1, 3, 1000])("gives the data of each finished event, read %i bytes at a time", (chunkBytes) => {
  const stream = ": comment\n\nevent: a\r\ndata: 世界\u2028!\r\n\r\ndata:one\nid: 7\ndata:  two\n\ndata: unfinished\n";
  expect(read(stream, chunkBytes)).toEqual(["世界\u2028!", "one\n two"]);
});

test("skips the whole of an event that is too long, and reads on", () => {
  const stream = `data: ${"x".repeat(40)}\ndata: rest\n\n${"data: short\n".repeat(3)}\ndata: next\n\n`;
  expect(read(stream, 7, 20)).toEqual(["too long", "too long", "next"]);
});
