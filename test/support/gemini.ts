import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./bench.ts";

/** Replaces top-level keys of the user's settings. */
export function changeSettings(home, changes) {
  const settings = JSON.parse(readFileSync(join(home, ".gemini/settings.json"), "utf8"));
  writeFiles(home, { ".gemini/settings.json": { ...settings, ...changes } });
}

export const trust = (t) => writeFiles(t.home, { ".gemini/trustedFolders.json": { [t.cwd]: "TRUST_FOLDER" } });
