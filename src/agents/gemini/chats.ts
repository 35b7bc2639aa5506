import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isObject, type JsonObject, obj, parseObject, str } from "../../core/json.ts";

export interface StoredChat {
  id: string;
  text: string;
}

/** The records in lines of a chat file. */
export function recordsOf(text: string): JsonObject[] {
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

/** The most recently written of these chats that has a record which passes the test. */
export function latestChat(
  paths: string[],
  test: (record: JsonObject, id: string) => boolean,
): StoredChat | undefined {
  const dated = paths.map((path) => ({ path, time: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of dated.filter(({ time }) => time > 0).sort((a, b) => b.time - a.time)) {
    const text = readFileSync(path, "utf8");
    const records = recordsOf(text);
    const id = str(records[0]?.sessionId);
    if (id !== undefined && records.some((record) => test(record, id))) return { id, text };
  }
  return undefined;
}
