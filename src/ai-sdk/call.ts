import type { LanguageModelV4CallOptions, SharedV4Warning } from "@ai-sdk/provider";
import { type SessionOptions, startSession, type Turn } from "../index.ts";
import { readRequest } from "./request.ts";

/** The turn behind one call of the SDK's. */
export interface RunningCall {
  turn: Turn;
  warnings: SharedV4Warning[];
  /** The answer is a checked value, so no other text may go with it. */
  isChecked: boolean;
  /** The name under which the SDK sees one of the agent's tools. */
  toolName(tool: string): string;
  /** Ends the session, and resolves once its processes are gone. Rejects only if a recording could not be saved. */
  close(): Promise<void>;
}

/** The SDK knows an abort only by the reason of its own signal. */
export function failureOf(call: LanguageModelV4CallOptions, error: unknown): unknown {
  return call.abortSignal?.aborted ? call.abortSignal.reason : error;
}

/** Starts the agent and its turn. The session ends with the turn, whether or not anything reads the events. */
export async function begin(base: SessionOptions, call: LanguageModelV4CallOptions): Promise<RunningCall> {
  const { options, prompt, warnings } = await readRequest(base, call);
  const session = await startSession(options).catch((error: unknown) => Promise.reject(failureOf(call, error)));
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= session.close());
  // The SDK would check a call against the schema of the application's tool of that name, and run that tool's callbacks.
  const taken = new Set(call.tools?.map(({ name }) => name));
  const toolName = (tool: string): string => (taken.has(tool) ? toolName(`agent_${tool}`) : tool);
  try {
    const turn = session.send(prompt);
    turn.result.finally(close).catch(() => {});
    return { turn, warnings, isChecked: options.output !== undefined, toolName, close };
  } catch (error) {
    await close().catch(() => {});
    throw failureOf(call, error);
  }
}
