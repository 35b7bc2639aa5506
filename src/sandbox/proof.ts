import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { say, unsupported } from "../support/problems.ts";
import type { Bounds, Scratch } from "./bounds.ts";
import { statOf, type View } from "./view.ts";

/** Prints a word for each thing that a sandbox should stop and did not, and for a project that it cannot write. */
const TRIAL = `[[ $TRIAL_TOKEN ]] && echo variable; [[ -e $1 ]] && echo read; { : >"$2"; } 2>/dev/null
[[ $3 && ! -w $3 ]] && echo stuck; echo tried`;

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Runs a command through the wrapper, and throws unless it was confined. */
export async function prove(
  shell: string,
  scratch: Scratch,
  bounds: Bounds,
  view: View,
  signal: AbortSignal,
): Promise<void> {
  const [cwd = "/"] = bounds.policy.roots;
  const outside = join(scratch.control, "written");
  const project = view.access(cwd) === "write" && isWritable(cwd) ? cwd : "";
  const args = ["-c", TRIAL, "trial", shell, outside, project];
  const { stdout, stderr } = await promisify(execFile)(shell, args, {
    cwd: "/",
    env: { TRIAL_TOKEN: "1" },
    signal,
  }).catch((error: Error & { stderr?: string }) => ({ stdout: "", stderr: error.stderr || error.message }));
  if (stdout === "tried\n" && statOf(outside) === undefined) return;
  if (stdout === "stuck\ntried\n")
    throw unsupported(
      `The sandbox cannot write ${cwd}, since root has no special rights there. Run reins as its owner.`,
    );
  if (stdout !== "") throw unsupported("The sandbox did not confine a trial command. Install bubblewrap again.");
  const cause = stderr.replace(/^\[sandbox\].*/m, "").trim();
  throw unsupported(
    say`The sandbox cannot run a command: ${cause}\nIt needs bubblewrap 0.5 or later, nested user namespaces, and a TMPDIR from which programs may run.`,
  );
}
