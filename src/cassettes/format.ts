import { isObject, type JsonObject, num, obj, parseObject, str } from "../support/json.ts";
import { version } from "../core/version.ts";
import { invalidFile, readText } from "../files/read-text.ts";

const FORMAT_VERSION = 1;
const MOST_MEGABYTES = 256;

/** What the agent did: its output and exit, its calls to our endpoints, and its server's replies. */
const INCOMING = ["frame", "text", "exit", "call", "hangUp", "response", "event", "failure"] as const;
/** What the session did. A replay waits at each until it has happened again. */
const OUTGOING = ["start", "prompt", "decision", "send", "answer", "request", "observe", "end"] as const;
const KINDS = [...INCOMING, ...OUTGOING];

/** One line after the first. It is written as `{ [kind]: value, id, afterMs }`. */
export interface Entry {
  kind: (typeof KINDS)[number];
  value: unknown;
  /** Ties the parts of one HTTP exchange together. */
  id?: number | undefined;
  /** The pause before an outgoing entry, if it was long. */
  afterMs?: number | undefined;
}

export interface Tape {
  agent: string;
  /** The version of reins that recorded it. */
  recordedBy: string;
  entries: Entry[];
}

export function isIncoming({ kind }: Entry): boolean {
  return (INCOMING as readonly string[]).includes(kind);
}

export function formatTape(agent: string, entries: readonly Entry[]): string {
  const header = { cassette: "reins", formatVersion: FORMAT_VERSION, agent, recordedBy: version };
  const lines = entries.map(({ kind, value, id, afterMs }) => ({ [kind]: value ?? null, id, afterMs }));
  return [header, ...lines].map((line) => `${JSON.stringify(line)}\n`).join("");
}

/** Throws `invalid_file` unless the file is a whole cassette. */
export function readTape(path: string): Tape {
  const lines = readText(path, { mostMegabytes: MOST_MEGABYTES })
    .split("\n")
    .flatMap((text, index) => (text.trim() === "" ? [] : { number: index + 1, fields: parseObject(text) }));
  const { cassette, formatVersion, agent, recordedBy } = obj(lines[0]?.fields);
  if (cassette !== "reins" || num(formatVersion) === undefined || typeof agent !== "string")
    throw invalidFile(path, " is not a cassette: its first line is no header. Record one first.");
  if (formatVersion !== FORMAT_VERSION)
    throw invalidFile(
      path,
      ` has format version ${formatVersion}, and this reins reads ${FORMAT_VERSION}. Update reins.`,
    );
  if (obj(lines.at(-1)?.fields).end === undefined)
    throw invalidFile(path, " is truncated: it lacks its last line. Record it again.");
  const entries = lines.slice(1).map(({ number, fields }) => {
    const entry = fields && toEntry(fields);
    if (entry === undefined) throw invalidFile(path, `:${number} is no entry of a cassette. Record it again.`);
    return entry;
  });
  if (entries[0]?.kind !== "start" || !isObject(entries[0].value))
    throw invalidFile(path, " lacks the entry that starts the session. Record it again.");
  return { agent, recordedBy: str(recordedBy) ?? "", entries };
}

function toEntry(fields: JsonObject): Entry | undefined {
  const kind = KINDS.find((one) => one in fields);
  return kind && { kind, value: fields[kind], id: num(fields.id), afterMs: num(fields.afterMs) };
}

/** A value as it comes back from a cassette. */
export function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null));
}

/**
 * Resolves once all the promises that are ready have run, and before any timer. Recording and replaying both hand
 * over one entry at a time with this between, so that the driver does its work in the same order.
 */
export function settled(): Promise<void> {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}
