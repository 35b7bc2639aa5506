import { type ErrorCode, ReinsError } from "../../core/errors.ts";
import type { Words } from "../../support/problems.ts";
import { invalidOptions, joined, say, turnFailed, unsupported } from "../../support/problems.ts";
import type { EventOf } from "../events.ts";
import { resetTimeIn } from "./waits.ts";

/** What an agent tells of a failed model request. */
export interface ProviderFailure {
  message: string;
  /** The HTTP status. Absent when no response arrived, or the agent does not say. */
  status?: number | undefined;
  /** Set when the agent's own classification is better than the status. */
  code?: ErrorCode | undefined;
  retryAt?: Date | undefined;
}

const CURES: Partial<Record<ErrorCode, Words>> = {
  auth: "Run the agent's own CLI and log in there, or check its API key.",
  billing: "Check the account's credit and spending limits.",
  model_not_found: say`Check the {model} option.`,
  rate_limited: "Try again later.",
  context_full: "Start a new session, or send less.",
};

// Providers report an empty account as 400, 402 or 429, so only the wording tells.
const NO_CREDIT =
  /credit balance|insufficient[_ ](quota|credits|funds|balance)|payment required|no payment method|out of credits|spend(ing)? cap|specified (workspace )?API usage limits|To use Codex with your ChatGPT plan/i;
const CONTEXT_FULL =
  /prompt is too long|context[_ ](length|window|limit)|maximum context|input token count.*exceeds|too many (input )?tokens(?! per)|too large to compact|ran out of room/i;
const BAD_KEY = /(invalid|incorrect|missing) (x-)?api[_ -]?key|api[_ ]key not valid/i;

/** The common code for a failed model request. */
export function failureCode({ code, status, message }: ProviderFailure): ErrorCode {
  if (code !== undefined) return code;
  if (status === 402 || NO_CREDIT.test(message)) return "billing";
  if (status !== 429 && CONTEXT_FULL.test(message)) return "context_full";
  if (status === 401 || status === 403 || BAD_KEY.test(message)) return "auth";
  if (status === 404) return "model_not_found";
  return status === 429 ? "rate_limited" : "provider_error";
}

/** Turns a failed model request into the error that every agent gives for it. */
export function providerError(failure: ProviderFailure): ReinsError {
  const { status } = failure;
  const code = failureCode(failure);
  const retryAt = failure.retryAt ?? (code === "rate_limited" ? resetTimeIn(failure.message) : undefined);
  const passing = code === "provider_error" && (status === undefined || status === 408 || status >= 500);
  const message = failure.message.trim();
  const cure = CURES[code];
  const lead = message.replace(/\.?$/, message.includes("\n") ? "$&\n" : ". ");
  return new ReinsError(code, cure ? joined(lead, cure) : message, {
    retryable: passing || code === "rate_limited",
    retryAt,
  });
}

/** The event for a wait that an agent tells only to its log. */
export function longRetry(delayMs: number, attempt = 1): EventOf<"retry"> {
  const message = `The provider refused the request, and said to wait ${Math.ceil(delayMs / 1000)} s.`;
  return { type: "retry", attempt, code: "rate_limited", delayMs, message };
}

/** The error for a reply that the provider cut at the model's limit of output. Agents may take it for an answer. */
export function replyTruncated(): ReinsError {
  return turnFailed("The model's reply was cut at its limit of tokens. Ask for less at a time.");
}

/** The error for a reply that the model or the provider's filter refused. Asking again would not help. */
export function replyRefused(): ReinsError {
  return new ReinsError("provider_error", "The model or its provider refused to answer. Change the prompt.");
}

/** The error for a prompt with images, to a model that would get a note in their place. */
export function imagesUnseen(model: string | undefined): ReinsError {
  return unsupported(`The model "${model}" takes no images. Choose another, or leave them out.`);
}

/** The error for a server of the session that an agent cannot put in the place of one in its own settings. */
export function serverNameTaken(name: string): ReinsError {
  return unsupported(`The agent's own settings have an MCP server "${name}" too. Give this one another name.`);
}

/** The error for a resume or continue that has nothing to open. */
export function sessionNotFound(id: string | undefined, cwd: string): ReinsError {
  const what = id === undefined ? `no earlier session in ${cwd} to continue` : `no session "${id}" to resume`;
  return new ReinsError("session_not_found", `There is ${what}. Check the id and directory, or start a new session.`);
}

/** The error for a session that another process has open. `where` ends the sentence "It is open". */
export function sessionInUse(id: string, where: string): ReinsError {
  return new ReinsError(
    "session_in_use",
    say`The session ${id} is open ${where}. Close it there, or set {fork} to go on in a copy.`,
  );
}

/** Throws unless `mode` is one of the agent's own, or absent. */
export function assertMode(agent: string, mode: string | undefined, known: readonly unknown[]): void {
  if (mode === undefined || known.includes(mode)) return;
  throw invalidOptions(`${agent} has no mode "${mode}". Use one of: ${known.join(", ")}.`);
}

/** For an agent that would run its commands in another shell than the sandbox's. */
export function shellRefused(agent: string): ReinsError {
  const cure = "An administrator's settings may name another, or the version may be one that reins does not know.";
  return new ReinsError("unsupported", `${agent} did not take the sandbox's shell. ${cure}`);
}
