import type { Failure, TurnResult } from "../index.ts";

export const EXIT = {
  completed: 0,
  failed: 1,
  notStarted: 2,
  needsApproval: 3,
  tryLater: 75,
  timedOut: 124,
  interrupted: 130,
} as const;

export function exitCodeOfFailure({ code, retryable }: Pick<Failure, "code" | "retryable">): number {
  if (["invalid_options", "invalid_file", "unsupported", "binary_not_found"].includes(code)) return EXIT.notStarted;
  if (code === "timeout") return EXIT.timedOut;
  if (code === "aborted") return EXIT.interrupted;
  return retryable ? EXIT.tryLater : EXIT.failed;
}

export function exitCodeOf({ status, error, denials }: TurnResult): number {
  if (error !== undefined) return exitCodeOfFailure(error);
  if (status === "interrupted") return EXIT.interrupted;
  return denials.some(({ by }) => by === "unattended") ? EXIT.needsApproval : EXIT.completed;
}
