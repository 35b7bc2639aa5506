import * as z from "zod";
import { problemsError } from "../core/errors.ts";
import { name, problemsWith, strictObject } from "../core/schema.ts";

/** Tool calls in words that suit every agent. Relative paths start at the session's directory. */
export interface ScriptCalls {
  shell?: string | undefined;
  write?: { path: string; content: string } | undefined;
  /** Replaces whole lines. Some agents insist on a `read` of the file first. */
  edit?: { path: string; oldText: string; newText: string } | undefined;
  read?: string | undefined;
  /** Starts a subagent that plays its own steps. It is told apart by its prompt, which must be unique. */
  subagent?: { prompt: string; steps: readonly ScriptStep[]; background?: boolean | undefined } | undefined;
  question?: { question: string; options: readonly string[] } | undefined;
  /** An in-process tool or a built-in one by its name, or an MCP tool as `mcp__<server>__<tool>`. */
  tool?: { name: string; input?: Record<string, unknown> | undefined } | undefined;
}

/** One reply of the model. */
export interface ScriptStep extends ScriptCalls {
  thinking?: string | undefined;
  text?: string | undefined;
  /** More calls in the same reply. */
  calls?: readonly ScriptCalls[] | undefined;
  /** Input includes the cached tokens, and output the reasoning. Default: 100 in and 10 out. */
  usage?:
    | {
        inputTokens?: number | undefined;
        cachedInputTokens?: number | undefined;
        outputTokens?: number | undefined;
        reasoningTokens?: number | undefined;
      }
    | undefined;
  /** Fails the request with this HTTP status. */
  error?: { status: number; message?: string | undefined } | undefined;
  /** Ends the reply as a refusal by the provider's safety check. Only Anthropic's API has this. */
  refusal?: boolean | undefined;
  /** More response headers, such as `retry-after`. */
  headers?: Record<string, string> | undefined;
  /** A pause before each piece of the stream. */
  delayMs?: number | undefined;
  /** Ends the stream after its text: `drop` cuts the connection, and `hang` leaves it open and silent. */
  fault?: "drop" | "hang" | undefined;
  /** How many requests this step answers. Default: one, but all for an `error`, since agents retry. */
  times?: number | "forever" | undefined;
}

const count = z.number().int().nonnegative();

const callsShape = {
  shell: name,
  write: strictObject({ path: name, content: z.string() }),
  edit: strictObject({ path: name, oldText: name, newText: z.string() }),
  read: name,
  subagent: z.lazy(() => strictObject({ prompt: name, steps, background: z.boolean().optional() })),
  question: strictObject({ question: name, options: z.array(name) }),
  tool: strictObject({ name, input: z.record(z.string(), z.unknown()).optional() }),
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
    error: strictObject({ status: z.number().int().min(400).max(599), message: z.string().optional() }),
    headers: z.record(name, z.string()),
    refusal: z.boolean(),
    delayMs: count,
    fault: z.enum(["drop", "hang"]),
    times: z.union([z.number().int().positive(), z.literal("forever")]),
  } satisfies Record<keyof ScriptStep, z.ZodType>).partial(),
);

/** Throws `invalid_options` with every problem in a script. */
export function checkScript(script: unknown): void {
  const problems = problemsWith(steps, script, ["script"]);
  if (problems.length > 0) throw problemsError("invalid_options", problems);
}
