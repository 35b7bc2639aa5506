import type { ToolCall } from "../driver/contract.ts";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { readerOf } from "./doubts.ts";
import { gitHazard } from "./git/hazards.ts";
import { gitReadings } from "./git/readings.ts";
import { projectProgram } from "./programs.ts";
import { quoted } from "./reading/arguments.ts";
import { expandWords } from "./reading/expand.ts";
import { type Reading, readingsOf } from "./reading/readings.ts";
import { parseShellLine, type ShellCommand, type ShellLine } from "./shell-line.ts";

export interface Step {
  command: ShellCommand;
  /** Absent for a command that may do more than read. */
  readings: Reading[] | undefined;
  /** Then a sentence that says why. */
  obstacle: string | undefined;
}

/** A shell line, with what each of its commands reads. */
export interface ShellCall {
  line: ShellLine;
  steps: Step[];
  /** The files given with `<`, or nothing if one is not known. */
  inputs: Reading[] | undefined;
  /** The folders that it is known to be able to reach. */
  folders: string[];
}

const MOST_FOLDERS = 16;
export const NOT_UNDERSTOOD =
  "This line was not understood: it has a syntax error, or a construct such as `case`, `[[ ]]`, arithmetic or a function.";
const LOST = "After that `cd`, the folder is not known.";

/**
 * Works out what a line reads. A `cd` can fail or be undone by a subshell, so a command's paths are
 * checked from every folder that it could be in.
 */
export function examineShellCall(text: string, places: Places, isReader?: ToolCall["isReader"]): ShellCall {
  const line = parseShellLine(text);
  const folders = [places.cwd];
  let isLost = false;
  const fromEveryFolder = (read: (from: Places) => Reading[] | string): Reading[] | string => {
    const all = isLost ? [LOST] : folders.map((cwd) => read({ ...places, cwd }));
    return all.find((one) => typeof one === "string") ?? (all.flat() as Reading[]);
  };
  const stepOf = (command: ShellCommand, found: Reading[] | string): Step =>
    typeof found === "string"
      ? { command, readings: undefined, obstacle: found }
      : { command, readings: found, obstacle: undefined };

  let steps = line.commands.map((command) => {
    const values = command.words.map(({ value }) => value);
    const mayRead = isReader?.(values) ?? true;
    const unlisted = `${quoted(values[0] ?? "")} is not a reading command.`;
    const step = stepOf(command, mayRead ? fromEveryFolder((from) => readingsOf(command, from)) : unlisted);
    if (/^(cd|pushd|popd)$/.test(values[0] ?? "")) {
      // In a loop, a `cd` can repeat, and can come before the commands that stand ahead of it.
      isLost ||= line.loops || step.readings === undefined || folders.length > MOST_FOLDERS;
      if (folders.length <= MOST_FOLDERS) folders.push(...(step.readings ?? []).map(({ path }) => path));
    }
    return step;
  });
  if (line.loops && isLost) steps = steps.map(({ command }) => stepOf(command, LOST));

  const inputsFrom = (from: Places): Reading[] | string =>
    expandWords(line.inputs, from)?.map((path) => ({ path: absolutePath(path, from) })) ?? LOST;
  const inputs = line.inputs.length === 0 ? [] : fromEveryFolder(inputsFrom);
  return { line, steps, inputs: typeof inputs === "string" ? undefined : inputs, folders };
}

/** A sentence that says how a command of the reading list would still run the project's code, if it would. */
export function hazardOf({ command, readings }: Step, { folders }: ShellCall, places: Places): string | undefined {
  const words = command.words.map(({ value }) => value);
  const [name = ""] = words;
  if (readings === undefined && readerOf(words) === undefined) return undefined;
  const planted = folders.map((cwd) => projectProgram(name, places, cwd)).find(Boolean);
  if (planted !== undefined) return `PATH resolves ${quoted(name)} to the project's own ${planted}.`;
  // With flags that are not known, git could run whatever a diff can.
  const worst = (cwd: string): Reading[] | string => gitReadings(["diff"], { ...places, cwd }, (path) => path);
  for (const reading of readings ?? (name === "git" ? folders.flatMap<Reading | string>(worst) : [])) {
    const hazard = typeof reading === "string" ? reading : reading.git && gitHazard(reading.git, places);
    if (hazard !== undefined) return hazard;
  }
  return undefined;
}
