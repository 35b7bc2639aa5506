import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "./bench.ts";

/** Shares compiled code between tests: most of Gemini CLI's start is spent compiling its bundle. */
export const sharingCache = (options) => ({
  ...options,
  env: { ...options.env, NODE_COMPILE_CACHE: join(tmpdir(), "reins-test-gemini-cache") },
});

/** Replaces top-level keys of the user's settings. */
export function changeSettings(home, changes) {
  const settings = JSON.parse(readFileSync(join(home, ".gemini/settings.json"), "utf8"));
  writeFiles(home, { ".gemini/settings.json": { ...settings, ...changes } });
}

export const trust = (t) => writeFiles(t.home, { ".gemini/trustedFolders.json": { [t.cwd]: "TRUST_FOLDER" } });
