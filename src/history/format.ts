import * as z from "zod";
import type { Transcript, TranscriptTurn } from "../core/transcript.ts";
import type { AgentEvent } from "../core/types.ts";
import { parseJson } from "../files/read-json.ts";
import { readText } from "../files/read-text.ts";
import { isObject, lookUp, parseObject } from "../support/json.ts";
import { refuse, refuseFile, textIn, type Words } from "../support/problems.ts";
import { optionProblems } from "../support/schema.ts";

const MOST_MEGABYTES = 256;
const MOST_PROBLEMS = 5;

const text = z.string();

/** The fields that a hand-over reads. Other fields, and events of other types, are kept as they are. */
export const EVENT_FIELDS: Readonly<Record<string, z.ZodType>> = {
  user_message: z.looseObject({ text }),
  text: z.looseObject({ text }),
  discarded: z.looseObject({ messageId: text }),
  tool_call: z.looseObject({ callId: text, tool: text, input: z.looseObject({}) }),
  tool_result: z.looseObject({ callId: text, output: text, isError: z.boolean() }),
  file_changed: z.looseObject({ path: text }),
  plan: z.looseObject({ items: z.array(z.looseObject({ text, status: text })) }),
  result: z.looseObject({ result: z.looseObject({ status: text, changedFiles: z.array(text) }) }),
};

export const eventSchema: z.ZodType = z.looseObject({ type: text }).superRefine((event, context) => {
  for (const issue of lookUp(EVENT_FIELDS, event.type)?.safeParse(event).error?.issues ?? [])
    context.addIssue({ code: "custom", path: issue.path, message: issue.message });
});

const turns = z.array(z.looseObject({ prompt: text, events: z.array(eventSchema) }));

export const transcriptSchema: z.ZodType = z.looseObject({
  formatVersion: z.literal(1, "must be 1."),
  agent: text,
  sessionId: text,
  cwd: text,
  turns,
  earlier: turns.optional(),
});

function problemsOf(value: unknown, at: string[]): Words[] {
  if (isObject(value) && typeof value.formatVersion === "number" && value.formatVersion > 1)
    return [`The transcript has format ${value.formatVersion}, and this release reads format 1. Upgrade reins.`];
  const isEvents = Array.isArray(value) && (value.length === 0 || value.some((one) => isObject(one) && "type" in one));
  if (!isEvents && !(isObject(value) && ("turns" in value || "formatVersion" in value)))
    return ["The history is neither a transcript, as `reins sessions show --json` prints it, nor a list of events."];
  return optionProblems(Array.isArray(value) ? z.array(eventSchema) : transcriptSchema, value, at).slice(
    0,
    MOST_PROBLEMS,
  );
}

/** JSON, or one event to a line as `reins stream` prints them. */
function contentOf(path: string, warn: (message: string) => void): unknown {
  const content = readText(path, { mostMegabytes: MOST_MEGABYTES });
  // Prose, such as `reins sessions show` prints without `--json`, is refused as a whole and not for its syntax.
  if (/^\s*\p{L}/u.test(content)) return content;
  const lines = content.split(/\r\n?|\n/).map((line, at) => ({ line, number: at + 1 }));
  const filled = lines.filter(({ line }) => line.trim() !== "");
  if (typeof parseObject(filled[0]?.line ?? "")?.type !== "string") return parseJson(content, path);
  return filled.flatMap(({ line, number }, at) => {
    const event = parseObject(line);
    if (event !== undefined) return event;
    if (at < filled.length - 1) refuseFile(`${path}:${number}`, ["is not a JSON object. Mend or remove the line."]);
    warn(`${path}:${number} is cut off, so the history ends before that line.`);
    return [];
  });
}

/** The turns of the `history` option. Throws `invalid_options`, or for a path `invalid_file`. */
export function readHistory(given: unknown, warn: (message: string) => void): TranscriptTurn[] {
  const value = typeof given === "string" ? contentOf(given, warn) : given;
  if (typeof given === "string") refuseFile(given, problemsOf(value, []).map(textIn));
  else refuse(problemsOf(value, ["history"]));
  if (Array.isArray(value)) return [{ prompt: "", events: value as AgentEvent[] }];
  const { earlier = [], turns } = value as Transcript;
  return [...earlier, ...turns];
}
