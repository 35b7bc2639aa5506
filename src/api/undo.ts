import type { TurnSelector, UndoOptions } from "../core/types.ts";

/**
 * Resolves with the changes of a turn that ran with `snapshots`, as a diff that `git apply` accepts. Works from any
 * process.
 */
export async function diffTurn(options: TurnSelector = {}): Promise<string> {
  return (await import("../snapshots/requests.ts")).diffOf(options);
}

/**
 * Restores the files that a turn changed, and resolves with their paths. If one of the files has changed since, it
 * rejects with `undo_conflict` and changes nothing. `redo: true` reverses an undo.
 */
export async function undoTurn(
  options: TurnSelector & UndoOptions & { redo?: boolean | undefined } = {},
): Promise<string[]> {
  return (await import("../snapshots/requests.ts")).undoOf(options);
}
