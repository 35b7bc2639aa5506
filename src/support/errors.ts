import { ReinsError } from "../core/errors.ts";
import type { ErrorCode, Failure } from "../core/types.ts";
import { compact } from "./json.ts";
import type { Words } from "./problems.ts";
import { say } from "./problems.ts";

/** The message of anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  try {
    return String(thrown instanceof Error ? thrown.message : thrown);
  } catch {
    return "a value that has no text";
  }
}

/** Passes a ReinsError through, and gives anything else the code and a lead-in. */
export function asReinsError(thrown: unknown, code: ErrorCode, lead: Words): ReinsError {
  if (thrown instanceof ReinsError) return thrown;
  return new ReinsError(code, say`${lead}: ${messageOf(thrown)}`, { cause: thrown });
}

/** An error as plain data. */
export function toFailure({ code, message, parts, retryable, retryAt }: ReinsError): Failure {
  return compact({ code, message, parts, retryable, retryAt: retryAt?.toISOString() });
}
