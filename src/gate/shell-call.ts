import { absolutePath, type Places } from "../driver/tool-table.ts";
import { expandWords, type Reading, readingsOf } from "./reading.ts";
import { parseShellLine, type ShellCommand, type ShellLine } from "../policy/shell-line.ts";

/** A shell line, with what each of its commands reads. */
export interface ShellCall {
  line: ShellLine;
  /** `readings` is absent for a command that may do more than read. */
  steps: { command: ShellCommand; readings: Reading[] | undefined }[];
  /** The files given with `<`, or nothing if one is not known. */
  inputs: Reading[] | undefined;
}

const MOST_FOLDERS = 16;

/**
 * Works out what a line reads. A `cd` can fail or be undone by a subshell, so a command's paths are
 * checked from every folder that it could be in.
 */
export function examineShellCall(text: string, places: Places): ShellCall {
  const line = parseShellLine(text);
  let folders: string[] | undefined = [places.cwd];
  const fromEveryFolder = (read: (from: Places) => Reading[] | undefined): Reading[] | undefined => {
    const all = folders?.map((cwd) => read({ ...places, cwd }));
    return all?.every((readings) => readings !== undefined) ? all.flat() : undefined;
  };

  const steps = line.commands.map((command) => {
    const readings = fromEveryFolder((from) => readingsOf(command, from));
    if (/^(cd|pushd|popd)$/.test(command.words[0]?.value ?? "")) {
      // In a loop, a `cd` can repeat, and can come before the commands that stand ahead of it.
      const reached = line.loops ? undefined : readings?.map(({ path }) => path);
      folders = folders && reached && folders.length <= MOST_FOLDERS ? [...folders, ...reached] : undefined;
    }
    return { command, readings };
  });
  if (line.loops && folders === undefined) for (const step of steps) step.readings = undefined;

  const inputsFrom = (from: Places): Reading[] | undefined =>
    expandWords(line.inputs, from)?.map((path) => ({ path: absolutePath(path, from) }));
  return { line, steps, inputs: line.inputs.length === 0 ? [] : fromEveryFolder(inputsFrom) };
}
