import { StringDecoder } from "node:string_decoder";
import type { FrameSink } from "./shapes.ts";

/** A longer frame is skipped. It is half of the longest string that Node can hold. */
export const MAX_FRAME_BYTES = 256 * 1024 * 1024;

const [NEWLINE, RETURN] = [0x0a, 0x0d];

/** Cuts a byte stream into frames, however the bytes are split, in linear time. */
export interface Splitter {
  push(chunk: Buffer): void;
  /** Hands over a last frame that was never finished. */
  end(): void;
}

export interface Framing {
  split(sink: FrameSink, maxBytes?: number): Splitter;
  wrap(text: string): string;
}

/** One frame a line. Only `\n` ends a line: `node:readline` also cuts at U+2028, which JSON strings may hold. */
export const lines: Framing = {
  wrap: (text) => `${text}\n`,
  split(sink, maxBytes = MAX_FRAME_BYTES) {
    const decoder = new StringDecoder("utf8");
    let pending = "";
    let skipping = false;
    const append = (text: string): void => {
      if (skipping) return;
      pending += text;
      if (pending.length <= maxBytes) return;
      pending = "";
      skipping = true;
      sink.onTooLong();
    };
    const deliver = (text: string): void => {
      const line = text.charCodeAt(text.length - 1) === RETURN ? text.slice(0, -1) : text;
      if (line !== "") sink.onText(line);
      else sink.onBlank?.();
    };
    const finish = (rest: string): void => {
      append(rest);
      const [line, skipped] = [pending, skipping];
      [pending, skipping] = ["", false];
      if (!skipped) deliver(line);
    };
    return {
      push(chunk) {
        const text = decoder.write(chunk);
        let start = 0;
        for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", start)) {
          const piece = text.slice(start, end);
          // Only the first line of a chunk can have begun earlier.
          if (start > 0 && piece.length <= maxBytes) deliver(piece);
          else finish(piece);
          start = end + 1;
        }
        append(text.slice(start));
      },
      end: () => finish(decoder.end()),
    };
  },
};

/** Frames behind a `Content-Length` header, as in the Language Server Protocol. Other lines pass as they are. */
export const contentLength: Framing = {
  wrap: (text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`,
  split(sink, maxBytes = MAX_FRAME_BYTES) {
    let parts: Buffer[] = [];
    let size = 0;
    let announced: number | undefined;
    let bodyLeft = 0;
    const keep = (part: Buffer): void => {
      size += part.length;
      if (size <= maxBytes) parts.push(part);
      else parts = [];
    };
    const take = (): string => {
      if (size > maxBytes) sink.onTooLong();
      const text = Buffer.concat(parts).toString();
      parts = [];
      size = 0;
      return text;
    };
    const deliver = (text: string): void => {
      if (text !== "") sink.onText(text);
    };
    const onLine = (line: string): void => {
      const header = /^content-(length|type):\s*(.*)$/i.exec(line);
      if (header?.[1]?.toLowerCase() === "length" && /^\d+$/.test(header[2] ?? "")) announced = Number(header[2]);
      else if (line === "" && announced !== undefined) [bodyLeft, announced] = [announced, undefined];
      else if (header?.[1]?.toLowerCase() !== "type") deliver(line);
    };
    return {
      push(chunk) {
        for (let at = 0; at < chunk.length; ) {
          if (bodyLeft > 0) {
            const part = chunk.subarray(at, at + bodyLeft);
            keep(part);
            at += part.length;
            bodyLeft -= part.length;
            if (bodyLeft === 0) deliver(take());
            continue;
          }
          const end = chunk.indexOf(NEWLINE, at);
          keep(chunk.subarray(at, end < 0 ? chunk.length : end));
          if (end < 0) return;
          at = end + 1;
          onLine(take().replace(/\r$/, ""));
        }
      },
      end: () => deliver(take()),
    };
  },
};
