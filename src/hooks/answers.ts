import * as z from "zod";
import { type JsonObject, parseObject } from "../support/json.ts";
import { oneOf, problemsWith } from "../support/schema.ts";
import type { Effect, Point } from "./hook.ts";

const text = z.string().nullish();
const answerSchema = z.object({
  continue: z.boolean().nullish(),
  stopReason: text,
  systemMessage: text,
  decision: oneOf(["approve", "allow", "block", "deny"]).nullish(),
  reason: text,
  hookSpecificOutput: z
    .object({
      permissionDecision: oneOf(["allow", "deny", "ask", "defer"]).nullish(),
      permissionDecisionReason: text,
      updatedInput: z.record(z.string(), z.unknown()).nullish(),
      additionalContext: text,
    })
    .nullish(),
});

/** Reads what a hook of Claude Code's format printed or replied. Throws for an answer that is broken. */
export function readAnswer(point: Point, output: string): Effect & { updatedInput?: JsonObject | undefined } {
  const trimmed = output.trim();
  // A decision can follow other output, and must not be lost for that.
  const lastLine = trimmed.slice(trimmed.lastIndexOf("\n") + 1);
  const json =
    parseObject(trimmed) ?? (/"(decision|hookSpecificOutput)"/.test(lastLine) ? parseObject(lastLine) : undefined);
  if (json === undefined) {
    if (trimmed.startsWith("{") || trimmed.includes('"permissionDecision"'))
      throw new Error("its output is not one valid JSON object");
    return { context: (point === "prompt" || point === "sessionStart") && trimmed !== "" ? trimmed : undefined };
  }
  const problems = problemsWith(answerSchema, json);
  if ("permissionDecision" in json) problems.push('permissionDecision belongs inside "hookSpecificOutput".');
  if (problems.length > 0) throw new Error(`its answer is not valid: ${problems.join(" ")}`);

  const answer = answerSchema.parse(json);
  const specific = answer.hookSpecificOutput ?? {};
  const decisions = [answer.decision, specific.permissionDecision];
  const blocks = decisions.includes("block") || decisions.includes("deny");
  return {
    block: blocks ? specific.permissionDecisionReason || answer.reason || "A hook blocked it." : undefined,
    stop: answer.continue === false ? answer.stopReason || "A hook stopped the turn." : undefined,
    ask: decisions.includes("ask") || decisions.includes("defer"),
    approves: decisions.includes("allow") || decisions.includes("approve"),
    updatedInput: specific.updatedInput ?? undefined,
    context: specific.additionalContext ?? undefined,
    message: answer.systemMessage ?? undefined,
  };
}
