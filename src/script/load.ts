import * as z from "zod";
import type { Script, ScriptCalls, ScriptStep } from "../core/script.ts";
import { readJsonFile } from "../files/read-json.ts";
import { invalidFile } from "../files/read-text.ts";
import { num, obj } from "../support/json.ts";
import { refuse, refuseFile } from "../support/problems.ts";
import { callback, name, oneOf, problemsWith, strictObject } from "../support/schema.ts";

const FORMAT_VERSION = 1;

const count = z.number().int().nonnegative();

const callsShape = {
  shell: name,
  write: strictObject({ path: name, content: z.string() }),
  edit: strictObject({ path: name, oldText: name, newText: z.string() }),
  read: name,
  subagent: z.lazy(() => strictObject({ prompt: name, steps, background: z.boolean().optional() })),
  question: strictObject({ question: name, options: z.array(name) }),
  plan: z.array(strictObject({ text: name, status: oneOf(["pending", "in_progress", "completed"]) })),
  tool: strictObject({ name, input: z.record(z.string(), z.unknown()).optional() }),
  id: name,
  result: strictObject({ output: z.string(), isError: z.boolean().optional(), exitCode: count.optional() }),
} satisfies Record<keyof ScriptCalls, z.ZodType>;

const steps: z.ZodType = z.array(
  strictObject({
    ...callsShape,
    thinking: z.string(),
    text: z.string(),
    calls: z.array(strictObject(callsShape).partial()),
    usage: strictObject({
      inputTokens: count,
      cachedInputTokens: count,
      outputTokens: count,
      reasoningTokens: count,
    }).partial(),
    error: strictObject({
      status: z.number().int().min(400).max(599),
      message: z.string().optional(),
      retryAfterMs: count.optional(),
      body: z.record(z.string(), z.unknown()).optional(),
    }),
    limit: strictObject({
      resetsInMs: count,
      used: z.number().min(0).max(1).optional(),
      window: oneOf(["five_hour", "weekly"]).optional(),
      extraUsage: z.boolean().optional(),
    }),
    contextFull: z.boolean(),
    reply: callback,
    headers: z.record(name, z.string()),
    refusal: z.boolean(),
    truncated: z.boolean(),
    delayMs: count,
    fault: oneOf(["drop", "hang", "crash"]),
    times: z.union([z.number().int().positive(), z.literal("forever")]),
  } satisfies Record<keyof ScriptStep, z.ZodType>).partial(),
);

const file = strictObject({ formatVersion: z.literal(FORMAT_VERSION), steps });

/** A script's steps. Throws with every problem in it. */
export function loadScript(script: Script): readonly ScriptStep[] {
  if (typeof script !== "string") {
    refuse(problemsWith(steps, script, ["script"]));
    return script;
  }
  const content = obj(readJsonFile(script));
  const version = num(content.formatVersion) ?? 0;
  if (version > FORMAT_VERSION)
    throw invalidFile(script, ` has format version ${version}, and this reins reads ${FORMAT_VERSION}. Update reins.`);
  if (version !== FORMAT_VERSION) throw invalidFile(script, ' must hold { "formatVersion": 1, "steps": […] }.');
  refuseFile(script, problemsWith(file, content));
  return content.steps as ScriptStep[];
}
