// What reins can count on in the program that hosts it, which may be a bundle or a single executable.

import { fileURLToPath } from "node:url";
import { unsupported } from "../support/problems.ts";
import { findBinary } from "./find-binary.ts";

/** The package's folder. A bundle has none. */
export function packageFolder(): string | undefined {
  const { url } = import.meta as Partial<ImportMeta>;
  return url?.match(/\/process\/own-runtime\.[jt]s$/) ? fileURLToPath(new URL("../..", url)) : undefined;
}

/** The variables that {@link nodeProgram} needs. Inside an editor, it is Electron. */
export const AS_NODE: Readonly<Record<string, string>> = { ELECTRON_RUN_AS_NODE: "1" };

/** The Node that runs reins' helper programs. A single executable would start its application again. */
export function nodeProgram(): string {
  const isNode = !("bun" in process.versions || "deno" in process.versions || "pkg" in process);
  if (isNode && !process.getBuiltinModule("node:sea").isSea()) return process.execPath;
  const found = findBinary("node", process.env.PATH ?? "");
  if (found !== undefined) return found;
  const cause = "This program is not Node itself, and reins needs Node for the guard that ends an agent after a crash.";
  throw unsupported(`${cause} Put Node 20.19 or later on PATH.`);
}
