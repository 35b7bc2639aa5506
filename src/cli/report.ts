import { ReinsError } from "../index.ts";
import { exitCodeOfFailure } from "./exit-codes.ts";
import { inFlags } from "./input/in-flags.ts";
import { type Outputs, openOutputs } from "./terminal/output.ts";
import { errorLine } from "./terminal/wording.ts";

/** Runs a command that prints a report, and turns its failure into a message and an exit code. */
export async function report(
  flags: { color?: boolean; json?: boolean },
  print: (outputs: Outputs) => Promise<number>,
): Promise<number> {
  const outputs = openOutputs(flags.color);
  try {
    return await print(outputs);
  } catch (error) {
    if (!(error instanceof ReinsError)) throw error;
    const { code, retryable } = error;
    outputs.err.line(errorLine(error, outputs.err));
    if (flags.json) outputs.out.json({ error: { code, message: inFlags(error), retryable } });
    return exitCodeOfFailure(error);
  }
}
