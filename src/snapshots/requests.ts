// The checked forms of diffTurn and undoTurn.
import { realpathSync, statSync } from "node:fs";
import * as z from "zod";
import type { TurnSelector, UndoOptions } from "../core/types.ts";
import { invalidOptions, refuse, say } from "../support/problems.ts";
import { callback, name, optionProblems, strictObject } from "../support/schema.ts";
import { withTurn } from "./past-turn.ts";
import { Store } from "./store.ts";

const place = { cwd: name, turnId: name };
const how = { force: z.boolean(), onWarning: callback };
export const undoSchema: z.ZodType = strictObject(how).partial();

function storeOf({ cwd = "." }: TurnSelector): Store {
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw invalidOptions(say`{cwd}: "${cwd}" is not a directory.`);
  return new Store(realpathSync(cwd));
}

export function diffOf(options: TurnSelector): Promise<string> {
  refuse(optionProblems(strictObject(place).partial(), options));
  return withTurn(storeOf(options), options.turnId, "undo", (turn) => turn.diff());
}

export function undoOf(options: TurnSelector & UndoOptions & { redo?: boolean | undefined }): Promise<string[]> {
  refuse(optionProblems(strictObject({ ...place, ...how, redo: z.boolean() }).partial(), options));
  const { turnId, redo, force } = options;
  if (redo && force)
    throw invalidOptions(say`{redo} and {force} exclude each other: nothing would keep what a redo overwrote.`);
  return withTurn(storeOf(options), turnId, redo ? "redo" : "undo", (turn) =>
    redo ? turn.redo() : turn.undo(options),
  );
}
