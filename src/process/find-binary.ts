import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/**
 * The absolute path of an executable, given as a path or as a name to find on `searchPath`. Relative
 * entries of the search path are skipped: they would let a checkout supply the agent.
 */
export function findBinary(binary: string, searchPath: string): string | undefined {
  const folders = searchPath.split(delimiter).filter((folder) => isAbsolute(folder));
  const places = /[\\/]/.test(binary) ? [resolve(binary)] : folders.map((folder) => join(folder, binary));
  const endings = process.platform === "win32" ? [".exe", ".cmd", ".bat", ""] : [""];
  return places.flatMap((place) => endings.map((ending) => place + ending)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
