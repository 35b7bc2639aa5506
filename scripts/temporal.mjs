import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./commands.mjs";

/** The `temporal` command that .ci/run has installed, or else the one on PATH. */
export function findTemporal() {
  const folders = [join(root, ".ci", "temporal", "bin"), ...(process.env.PATH ?? "").split(delimiter)];
  return folders.map((folder) => join(folder, "temporal")).find(existsSync);
}
