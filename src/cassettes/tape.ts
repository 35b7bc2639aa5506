// The file of a cassette, in either format.
import { version } from "../core/version.ts";
import { invalidFile, readText } from "../files/read-text.ts";
import { compact, isObject, type JsonObject, num, obj, parseObject, str } from "../support/json.ts";

const FORMAT_VERSION = 2;
const MOST_MEGABYTES = 256;

/** The kinds of entry in each format. A replay hands the incoming ones over, and waits for the session at the others. */
const KINDS: Readonly<Record<number, Record<"incoming" | "outgoing", string[]>>> = {
  1: {
    incoming: "frame text exit call hangUp response event failure".split(" "),
    outgoing: "start prompt decision send answer request observe end".split(" "),
  },
  2: {
    incoming: "frame text exit event info ask withdraw reply failure lost".split(" "),
    outgoing: "start prompt steer decision answer request end".split(" "),
  },
};
const INCOMING = new Set(Object.values(KINDS).flatMap(({ incoming }) => incoming));

/** One line after the first. It is written as `{ [kind]: value, id, afterMs, inFrame }`. */
export interface Entry {
  kind: string;
  value: unknown;
  /** Ties a request to what follows from it. */
  id?: number | undefined;
  /** The pause before an outgoing entry, if it was long. */
  afterMs?: number | undefined;
  /** It came from the last frame before it. */
  inFrame?: boolean | undefined;
}

export interface Tape {
  path: string;
  formatVersion: number;
  agent: string;
  /** The version of reins that recorded it. */
  recordedBy: string;
  entries: Entry[];
}

export const isIncoming = ({ kind }: Entry): boolean => INCOMING.has(kind);

export function formatTape(agent: string, entries: readonly Entry[], formatVersion = FORMAT_VERSION): string {
  const header = { cassette: "reins", formatVersion, agent, recordedBy: version };
  const lines = entries.map(({ kind, value, ...rest }) => ({ [kind]: value ?? null, ...rest }));
  let bytes = 0;
  const texts = [header, ...lines].map((line) => {
    const text = `${JSON.stringify(line)}\n`;
    bytes += Buffer.byteLength(text);
    if (bytes <= MOST_MEGABYTES * 2 ** 20) return text;
    throw new Error(`a cassette can hold ${MOST_MEGABYTES} MB, and this session is larger. Record a shorter one`);
  });
  return texts.join("");
}

/** Throws `invalid_file` unless the file is a whole cassette. `check` sees each entry of the current format. */
export function readTape(path: string, check: (entry: Entry) => boolean = () => true): Tape {
  const lines = readText(path, { mostMegabytes: MOST_MEGABYTES })
    .split(/\r\n?|\n/)
    .flatMap((text, index) => (text.trim() === "" ? [] : { number: index + 1, fields: parseObject(text) }));
  const { cassette, formatVersion, agent, recordedBy } = obj(lines[0]?.fields);
  if (cassette !== "reins" || typeof formatVersion !== "number" || typeof agent !== "string")
    throw invalidFile(path, " is not a cassette: its first line is no header. Record one first.");
  const kinds = Object.values(KINDS[formatVersion] ?? {}).flat();
  if (kinds.length === 0)
    throw invalidFile(path, ` has format version ${formatVersion}, and this reins reads 1 and 2. Update reins.`);
  if (obj(lines.at(-1)?.fields).end === undefined)
    throw invalidFile(path, " is truncated: it lacks its last line. Record it again.");
  const entries = lines.slice(1).map(({ number, fields }) => {
    const entry = fields && toEntry(fields, kinds);
    if (entry !== undefined && (formatVersion !== FORMAT_VERSION || check(entry))) return entry;
    throw invalidFile(path, `:${number} is no entry of a cassette. Record it again.`);
  });
  if (entries[0]?.kind !== "start" || !isObject(entries[0].value))
    throw invalidFile(path, " lacks the entry that starts the session. Record it again.");
  return { path, formatVersion, agent, recordedBy: str(recordedBy) ?? "", entries };
}

function toEntry(fields: JsonObject, kinds: readonly string[]): Entry | undefined {
  const kind = kinds.find((one) => one in fields);
  if (kind === undefined) return undefined;
  const { id, afterMs, inFrame } = fields;
  return compact({
    kind,
    value: fields[kind],
    id: num(id),
    afterMs: num(afterMs),
    inFrame: inFrame === true || undefined,
  });
}

/** A value as it comes back from a cassette. */
export function asJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value ?? null));
}
