import { lines, MAX_FRAME_BYTES, type Splitter } from "./framing.ts";
import type { FrameSink } from "./shapes.ts";

/** Cuts a stream of server-sent events into the data of each. Comments, names, ids and an unfinished event are dropped. */
export function splitServerSentEvents(sink: FrameSink, maxBytes = MAX_FRAME_BYTES): Splitter {
  let data: string[] = [];
  let size = 0;
  const onLine = (line: string): void => {
    if (line === "") {
      const [text, tooLong] = [data.join("\n"), size > maxBytes];
      [data, size] = [[], 0];
      if (tooLong) sink.onTooLong();
      else if (text !== "") sink.onText(text);
    } else if (line === "data" || line.startsWith("data:")) {
      size += line.length;
      if (size <= maxBytes) data.push(line.slice(line[5] === " " ? 6 : 5));
    }
  };
  const onTooLong = (): void => {
    size = Number.POSITIVE_INFINITY;
  };
  const splitter = lines.split({ onText: onLine, onBlank: () => onLine(""), onTooLong }, maxBytes);
  return { push: splitter.push, end() {} };
}
