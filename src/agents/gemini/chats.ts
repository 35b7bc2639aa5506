import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import { isObject, type JsonObject, obj, parseObject, str } from "../../support/json.ts";

/** The records in lines of a chat file. */
function recordsOf(text: string): JsonObject[] {
  return text.split("\n").map(parseObject).filter(isObject);
}

/** The paths of a project's chat files, or of one session's. A session may have several. */
export function chatFiles(geminiFolder: string, cwd: string, sessionId?: string): string[] {
  const registry = join(geminiFolder, "projects.json");
  const projects = existsSync(registry) ? obj(parseObject(readFileSync(registry, "utf8"))?.projects) : {};
  const slug = str(projects[process.platform === "win32" ? cwd.toLowerCase() : cwd]);
  const folder = slug && join(geminiFolder, "tmp", slug, "chats");
  if (!folder || !existsSync(folder)) return [];
  const ending = sessionId === undefined ? ".jsonl" : `-${sessionId.slice(0, 8)}.jsonl`;
  return readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));
}

/** The id of the stored session that was asked for, or else of the latest in which the model has answered. */
export function storedSession(geminiFolder: string, cwd: string, wanted: string | undefined): string {
  const paths = chatFiles(geminiFolder, cwd, wanted);
  const dated = paths.map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of dated.filter(({ time }) => time > 0).sort((a, b) => b.time - a.time)) {
    const records = recordsOf(readFileSync(path, "utf8"));
    const id = str(records[0]?.sessionId);
    // Every start leaves an empty chat behind, which is not the one to continue.
    const fits = wanted === undefined ? records.some(({ type }) => type === "gemini") : id === wanted;
    if (id !== undefined && fits) return id;
  }
  throw sessionNotFound(wanted, cwd);
}
