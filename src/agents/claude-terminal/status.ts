import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, parseObject } from "../../support/json.ts";
import { namesIn } from "../claude/gate/find-transcript.ts";

// Each interactive Claude Code keeps a small file in <config>/sessions with its `pid`, `sessionId`, `version` and
// `status`: idle, busy, or waiting while a dialog is open. A start screen comes before the file (seen in 2.1.358).

/** A status file's content. It has none while it is being rewritten. */
export function readStatus(path: string): JsonObject | undefined {
  try {
    return parseObject(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** The path of the status file that `isOurs` picks. */
export function findStatus(configFolder: string, isOurs: (status: JsonObject) => boolean): string | undefined {
  const folder = join(configFolder, "sessions");
  const paths = namesIn(folder).flatMap((name) => (/^\d+\.json$/.test(name) ? join(folder, name) : []));
  return paths.find((path) => isOurs(readStatus(path) ?? {}));
}
