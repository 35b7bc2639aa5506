import * as z from "zod";
import type { Hooks, ToolInput } from "../core/types.ts";
import { isObject } from "../support/json.ts";
import { callback, oneOf, problemsWith, strictObject } from "../support/schema.ts";
import type { Effect, Hook, Occasion, Point } from "./hook.ts";

const [reason, context] = [z.string(), z.string()];
const deny = oneOf(["deny"]);

/** What each function may return. The answers of the other two are not read. */
const ANSWERS: Record<Point, z.ZodType | undefined> = {
  sessionStart: strictObject({ context }).partial(),
  prompt: strictObject({ decision: deny, reason, context }).partial(),
  beforeTool: strictObject({ decision: deny, reason, input: z.record(z.string(), z.unknown()) }).partial(),
  afterTool: undefined,
  turnEnd: strictObject({ decision: oneOf(["continue"]), reason: reason.min(1) }),
  sessionEnd: undefined,
};
const POINTS = Object.keys(ANSWERS) as Point[];

export const hooksSchema: z.ZodType = strictObject(
  Object.fromEntries(POINTS.map((point) => [point, callback])),
).partial();

/** The caller's `hooks` option as hooks. */
export function functionHooks(functions: Hooks = {}): Hook[] {
  return POINTS.flatMap((point): Hook[] => {
    const run = functions[point] as ((event: object) => unknown) | undefined;
    if (run === undefined) return [];
    const runs: Hook["runs"] = async (occasion, { sessionId, agent, cwd }) => [
      async (signal) => toEffect(point, await run({ sessionId, agent, cwd, signal, ...fieldsOf(occasion) })),
    ];
    return [{ point, event: point, label: `hooks.${point}`, runs }];
  });
}

function fieldsOf({ point, ...fields }: Occasion): object {
  if (!("call" in fields)) return fields;
  const { callId, tool, nativeTool, input, parentCallId } = fields.call;
  // A copy, so that only a returned change counts, and that is checked again.
  const call = { callId, tool, nativeTool, input: structuredClone(input), parentCallId };
  return "output" in fields ? { ...call, output: fields.output, isError: fields.isError } : call;
}

function toEffect(point: Point, answer: unknown): Effect {
  const schema = ANSWERS[point];
  if (schema === undefined || answer === undefined || answer === null) return {};
  const problems = problemsWith(schema, answer, ["answer"]);
  if (problems.length > 0 || !isObject(answer)) throw new Error(problems.join(" "));
  const given = answer as { decision?: string; reason?: string; context?: string; input?: ToolInput };
  return {
    block: given.decision && (given.reason || "A hook refused it."),
    context: given.context,
    changes: given.input,
  };
}
