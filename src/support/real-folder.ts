import { realpathSync, statSync } from "node:fs";

/** The real path of a directory, or nothing if there is none. */
export function realFolder(path = "."): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}
