import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** The file that holds a session. After a resume from another folder, it is not where the hooks say (seen in 2.1.358). */
export function findTranscript(announced: string): string {
  const projects = dirname(dirname(announced));
  const elsewhere = namesIn(projects).map((folder) => join(projects, folder, basename(announced)));
  return [announced, ...elsewhere].find(existsSync) ?? announced;
}

/** The names in a folder that may not exist yet. */
export function namesIn(folder: string, recursive = false): string[] {
  try {
    return readdirSync(folder, { recursive, encoding: "utf8" });
  } catch {
    return [];
  }
}
