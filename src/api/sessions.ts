import { ReinsError } from "../core/errors.ts";
import type { JsonSchema, Schema, SchemaValue } from "../core/options/user-schema.ts";
import type { PromptInput, SendOptions, Session, SessionOptions, Tool, TurnResult } from "../core/types.ts";
import type { AnyOptions } from "../session/plan/plan.ts";
import type { Prepared } from "../session/plan/prepare.ts";
import type { LiveSession } from "../session/session.ts";
import type { Words } from "../support/problems.ts";
import { invalidOptions } from "../support/problems.ts";
import { loadDriver } from "./registry.ts";

// Everything behind these functions is loaded on first use, so that importing the package costs next to nothing.

async function prepareFirst(options: AnyOptions, moreProblems: readonly Words[]): Promise<Prepared> {
  if (typeof options !== "object" || options === null) {
    throw invalidOptions('The options are missing. Give at least { agent: "claude" }, or another agent.');
  }
  const { prepareAgent } = await import("../session/plan/prepare.ts");
  const { refuseUnknownAgent } = await import("../session/plan/plan.ts");
  const driver = await loadDriver(options.agent).catch((error: unknown) => {
    if (error instanceof ReinsError) refuseUnknownAgent(options, [...error.problems, ...moreProblems]);
    throw error;
  });
  return prepareAgent(driver, options, moreProblems);
}

/** `order` is for options that have been checked before. */
async function prepare(options: SessionOptions, moreProblems: readonly Words[], order?: number[]): Promise<Prepared> {
  if (!options?.fallback?.length) return prepareFirst(options, moreProblems);
  const { lineUp, prepareFallbacks } = await import("../session/continuity/fallbacks.ts");
  const first = await prepareFirst((order && lineUp(options, order)[0]) ?? options, moreProblems);
  return { ...first, fallbacks: await prepareFallbacks(first, lineUp(options, order).slice(1), loadDriver) };
}

/**
 * Validates session options without starting an agent. Rejects with the error that {@link startSession} would give
 * before the launch.
 */
export async function checkOptions(options: SessionOptions): Promise<void> {
  await prepare(options, []);
}

/** `order` has the places of the agents to try: 0 for `agent`, and from 1 on for the entries of `fallback`. */
export async function open(
  options: SessionOptions,
  moreProblems: readonly Words[] = [],
  order?: number[],
): Promise<LiveSession> {
  const prepared = await prepare(options, moreProblems, order);
  return (await import("../session/start.ts")).openSession(prepared);
}

/**
 * Starts an agent, and resolves with a session once the agent is ready and the permission checks are in place. Close
 * the session when you are done.
 */
export function startSession(options: SessionOptions): Promise<Session> {
  return open(options);
}

/** Runs one turn whose answer must fit the `output` schema. Rejects with `invalid_output` if there is no such answer. */
export function ask<const S extends Schema>(
  prompt: PromptInput,
  options: SessionOptions & SendOptions & { output: S },
): Promise<TurnResult & { output: SchemaValue<S> }>;
/** Runs one turn: starts the agent, sends the prompt, and closes the session. Rejects with a {@link ReinsError} if it failed. */
export function ask(prompt: PromptInput, options: SessionOptions & SendOptions): Promise<TurnResult>;
export async function ask(prompt: PromptInput, options: SessionOptions & SendOptions): Promise<TurnResult> {
  const { timeoutMs, expand, output, ...sessionOptions } = options ?? {};
  const request = (await import("../session/turn/request.ts")).readRequest(prompt, { timeoutMs, expand, output });
  const session = await open(sessionOptions, request.problems);
  let result: TurnResult;
  try {
    result = await session.begin(request).result;
  } catch (error) {
    // The turn's own failure says more than that of its recording.
    await session.close().catch(() => {});
    throw error;
  }
  await session.close().catch((error: ReinsError) => {
    throw new ReinsError(error.code, error.message, { cause: error.cause, result });
  });
  if (output === undefined || result.status === "completed") return result;
  throw new ReinsError("invalid_output", "The turn was interrupted before it gave its value.", { result });
}

/**
 * Reads a JSON Schema file, for `output` or a tool's `input`. Rejects with `invalid_file` if the schema cannot be used.
 */
export async function loadSchema(path: string): Promise<JsonSchema> {
  const schema = (await import("../files/read-json.ts")).readJsonFile(path) as JsonSchema;
  const checker = (await import("../tools/checker.ts")).compileSchema(schema);
  if (typeof checker === "string") throw new ReinsError("invalid_file", `${path} ${checker}`);
  return schema;
}

/**
 * Defines a tool for the `tools` option, and infers the argument type of `run` from `input`. The tool is validated when
 * a session starts.
 */
export function defineTool<const S extends Schema>(
  tool: Omit<Tool<SchemaValue<S>>, "input"> & { input: S },
): Tool<SchemaValue<S>> {
  return tool;
}
