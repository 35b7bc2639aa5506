import { type ErrorCode, ReinsError } from "../../core/errors.ts";

/** What an agent tells of a failed model request. */
export interface ProviderFailure {
  message: string;
  /** The HTTP status. Absent when no response arrived, or the agent does not say. */
  status?: number | undefined;
  /** Set when the agent's own classification is better than the status. */
  code?: ErrorCode | undefined;
  retryAt?: Date | undefined;
}

const CURES: Partial<Record<ErrorCode, string>> = {
  auth: "Run the agent's own CLI and log in there, or check its API key.",
  billing: "Check the account's credit and spending limits.",
  model_not_found: 'Check the "model" option.',
  rate_limited: "Try again later.",
};

// Providers report an empty account as 400, 402 or 429, so only the wording tells.
const NO_CREDIT =
  /credit balance|insufficient[_ ](quota|credits|funds|balance)|payment required|no payment method|out of credits|spend(ing)? cap|To use Codex with your ChatGPT plan/i;
const BAD_KEY = /(invalid|incorrect|missing) (x-)?api[_ -]?key|api[_ ]key not valid/i;

/** The common code for a failed model request. */
export function failureCode({ code, status, message }: ProviderFailure): ErrorCode {
  if (code !== undefined) return code;
  if (status === 402 || NO_CREDIT.test(message)) return "billing";
  if (status === 401 || status === 403 || BAD_KEY.test(message)) return "auth";
  if (status === 404) return "model_not_found";
  return status === 429 ? "rate_limited" : "provider_error";
}

/** Turns a failed model request into the error that every agent gives for it. */
export function providerError(failure: ProviderFailure): ReinsError {
  const { status, retryAt } = failure;
  const code = failureCode(failure);
  const passing = code === "provider_error" && (status === undefined || status === 408 || status >= 500);
  const message = failure.message.trim();
  const cure = CURES[code];
  return new ReinsError(code, cure ? message.replace(/\.?$/, message.includes("\n") ? "$&\n" : ". ") + cure : message, {
    retryable: passing || code === "rate_limited",
    retryAt,
  });
}

/** The error for a reply that the provider cut at the model's limit of output. Agents may take it for an answer. */
export function replyTruncated(): ReinsError {
  return new ReinsError("turn_failed", "The model's reply was cut at its limit of tokens. Ask for less at a time.");
}

/** The error for a reply that the model or the provider's filter refused. Asking again would not help. */
export function replyRefused(): ReinsError {
  return new ReinsError("provider_error", "The model or its provider refused to answer. Change the prompt.");
}

/** The error for a prompt with images, to a model that would get a note in their place. */
export function imagesUnseen(model: string | undefined): ReinsError {
  return new ReinsError("unsupported", `The model "${model}" takes no images. Choose another, or leave them out.`);
}

/** The error for a server of the session that an agent cannot put in the place of one in its own settings. */
export function serverNameTaken(name: string): ReinsError {
  return new ReinsError(
    "unsupported",
    `The agent's own settings have an MCP server "${name}" too. Give this one another name.`,
  );
}

/** The error for a resume or continue that has nothing to open. */
export function sessionNotFound(id: string | undefined, cwd: string): ReinsError {
  const what = id === undefined ? `no earlier session in ${cwd} to continue` : `no session "${id}" to resume`;
  return new ReinsError("session_not_found", `There is ${what}. Check the id and directory, or start a new session.`);
}
