import { realpathSync } from "node:fs";
import { diffTurn, undoTurn } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import { report } from "../report.ts";
import { paintPatch, shortPath } from "../terminal/wording.ts";

export interface UndoFlags {
  cwd?: string;
  force?: boolean;
  redo?: boolean;
  color?: boolean;
  json?: boolean;
}

export function diff(turnId: string | undefined, flags: UndoFlags): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const text = await diffTurn({ cwd: flags.cwd, turnId });
    if (flags.json) out.json({ diff: text });
    else if (text === "") err.line("The turn has no changes to show.");
    else if (flags.color ?? out.isTerminal) out.line(paintPatch(text, out));
    else out.text(text);
    return EXIT.completed;
  });
}

export function undo(turnId: string | undefined, flags: UndoFlags): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const { cwd, force, redo } = flags;
    const warnings: string[] = [];
    const paths = await undoTurn({ cwd, turnId, force, redo, onWarning: (message) => warnings.push(message) });
    if (flags.json) out.json({ paths, warnings });
    else for (const path of paths) out.line(out.paint(shortPath(path, realpathSync(cwd ?? "."))));
    for (const warning of warnings) err.line(`${err.paint("warning:", "yellow")} ${err.paint(warning)}`);
    const files = paths.length === 1 ? "1 file" : `${paths.length} files`;
    const summary = redo ? `Brought back ${files}.` : `Put back ${files}. To take this back, run: reins undo --redo`;
    if (!flags.json) err.line(err.paint(paths.length === 0 ? "There was nothing to change." : summary, "dim"));
    return EXIT.completed;
  });
}
