import { stripVTControlCharacters } from "node:util";
import type { Environment } from "../../process/environment.ts";
import { runProgram } from "../../process/run.ts";
import { after, inSeconds, onAbort } from "../../support/waiting.ts";
import { fieldName } from "../input/fields.ts";

const QUOTED_CHARACTERS = 8000;

/** A shell line, with the job's values beside it and never in it. */
export interface Line {
  line: string;
  /** The line for the agent to read, with the values filled in. */
  shown: string;
  values: Record<string, string>;
  timeoutMs: number;
}

export interface Check extends Line {
  retries: number;
}

/**
 * Turns each `{field}` in a shell line into a reference to a variable, which is one word inside double quotes and
 * outside them. Returns a problem for one in single quotes, where no variable is filled in.
 */
export function withValues(
  line: string,
  lookUp: (name: string) => string | undefined,
): Pick<Line, "line" | "values"> | string {
  const values: Record<string, string> = {};
  let quote: string | undefined;
  let problem: string | undefined;
  const filled = line.replace(/\\.|\$\{|['"]|\{([\p{L}\p{N}_]+)\}/gsu, (token, name: string | undefined) => {
    if (token === "'" || token === '"') quote = quote === token ? undefined : (quote ?? token);
    const value = name === undefined ? undefined : lookUp(fieldName(name));
    if (value === undefined) return token;
    if (quote === "'")
      problem = `${token} is in single quotes, where a shell fills nothing in. Use double quotes, or none.`;
    const variable = `REINS_VALUE_${Object.keys(values).length}`;
    values[variable] = value;
    return `\${${variable}+"$${variable}"}`;
  });
  return problem ?? { line: filled, values };
}

/** Runs the line, and resolves with what went wrong, if anything. */
export async function runLine(
  check: Line,
  place: { cwd: string; env: Environment; signal: AbortSignal; shell: string },
): Promise<string | undefined> {
  const stop = new AbortController();
  const cancels = [after(check.timeoutMs, () => stop.abort()), onAbort(place.signal, () => stop.abort())];
  try {
    const env = { ...place.env, ...check.values };
    const { exitCode, output: printed } = await runProgram([place.shell, "-c", check.line], {
      cwd: place.cwd,
      env,
      signal: stop.signal,
    });
    if (exitCode === 0) return undefined;
    const output = stripVTControlCharacters(printed);
    // A cut in the middle of a line could leave half a secret, which would not be masked.
    const end = output.length > QUOTED_CHARACTERS ? output.slice(-QUOTED_CHARACTERS).replace(/^\S*/, "…") : output;
    const ending = exitCode === undefined ? "was killed" : `exited with code ${exitCode}`;
    return `${ending}.${end.trim().includes("\n") ? "\n\n" : " "}${end.trim()}`.trim();
  } catch (error) {
    place.signal.throwIfAborted();
    if (!stop.signal.aborted) throw error;
    return `did not finish within ${inSeconds(check.timeoutMs)}.`;
  } finally {
    for (const cancel of cancels) cancel();
  }
}
