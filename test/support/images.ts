import { crc32, deflateSync } from "node:zlib";

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

/** A small square PNG of one shade of grey. Each shade has other bytes, so a request shows which it holds. */
export function png(shade) {
  const rows = Array.from({ length: 16 }, () => Buffer.from([0, ...Array(16).fill(shade)]));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from("00000010000000100800000000", "hex")),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
