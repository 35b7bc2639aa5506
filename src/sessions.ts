import type { PromptInput } from "./core/content.ts";
import { ReinsError } from "./core/errors.ts";
import type { CommonOptions, SendOptions } from "./core/options.ts";
import type { TurnResult } from "./core/result.ts";
import type { JsonSchema, Schema, SchemaValue } from "./core/options/user-schema.ts";
import { type AgentName, loadDriver, type NativeOptions } from "./registry.ts";
import type { Session } from "./session/api.ts";
import type { LiveSession } from "./session/session.ts";
import type { Prepared } from "./session/start.ts";

/** What {@link startSession} takes. The type of `native` follows `agent`. */
export type SessionOptions = CommonOptions &
  {
    [Agent in AgentName]: {
      agent: Agent;
      /** The agent's own options. */
      native?: NativeOptions[Agent] | undefined;
    };
  }[AgentName];

// Everything behind these functions is loaded on first use, so that importing the package costs next to nothing.

async function prepare(options: SessionOptions, moreProblems: readonly string[]): Promise<Prepared> {
  if (typeof options !== "object" || options === null) {
    throw new ReinsError(
      "invalid_options",
      'The options are missing. Give at least { agent: "claude" }, or another agent.',
    );
  }
  const { prepareSession } = await import("./session/start.ts");
  const { refuseUnknownAgent } = await import("./session/plan/plan.ts");
  const driver = await loadDriver(options.agent).catch((error: unknown) => {
    if (error instanceof ReinsError) refuseUnknownAgent(options, [error.message, ...moreProblems]);
    throw error;
  });
  return prepareSession(driver, options, moreProblems);
}

/** Rejects as a start with these options would before it launches anything. */
export async function checkOptions(options: SessionOptions): Promise<void> {
  await prepare(options, []);
}

export async function open(options: SessionOptions, moreProblems: readonly string[] = []): Promise<LiveSession> {
  const prepared = await prepare(options, moreProblems);
  return (await import("./session/start.ts")).openSession(prepared);
}

/** Starts an agent, and resolves once it is ready for a prompt and the gate is in place. Close the session when done. */
export function startSession(options: SessionOptions): Promise<Session> {
  return open(options);
}

/** Runs one turn whose answer is a value that fits `output`. Without such a value, it rejects. */
export function ask<const S extends Schema>(
  prompt: PromptInput,
  options: SessionOptions & SendOptions & { output: S },
): Promise<TurnResult & { output: SchemaValue<S> }>;
/** Runs one turn: starts the agent, sends the prompt, and closes the session. Rejects with a {@link ReinsError} if it failed. */
export function ask(prompt: PromptInput, options: SessionOptions & SendOptions): Promise<TurnResult>;
export async function ask(prompt: PromptInput, options: SessionOptions & SendOptions): Promise<TurnResult> {
  const { timeoutMs, expand, output, ...sessionOptions } = options ?? {};
  const request = (await import("./session/turn/request.ts")).readRequest(prompt, { timeoutMs, expand, output });
  const session = await open(sessionOptions, request.problems);
  try {
    const result = await session.begin(request).result;
    if (output === undefined || result.status === "completed") return result;
    throw new ReinsError("invalid_output", "The turn was interrupted before it gave its value.", { result });
  } finally {
    await session.close();
  }
}

/** Reads a JSON Schema from a file, for `output` or a tool's `input`. Rejects with `invalid_file` unless it can be used. */
export async function loadSchema(path: string): Promise<JsonSchema> {
  const schema = (await import("./files/read-json.ts")).readJsonFile(path) as JsonSchema;
  const checker = (await import("./tools/checker.ts")).compileSchema(schema);
  if (typeof checker === "string") throw new ReinsError("invalid_file", `${path} ${checker}`);
  return schema;
}
