import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { OwnPlace, StoredPlace } from "../../driver/contract.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import { isObject, type JsonObject, obj, parseObject, str } from "../../support/json.ts";

/** The user's `.gemini` folder. */
export const geminiFolder = ({ env, cwd, home }: StoredPlace): string =>
  resolve(cwd, env.GEMINI_CLI_HOME || home, ".gemini");

/** The records in lines of a chat file. */
function recordsOf(text: string): JsonObject[] {
  return text.split("\n").map(parseObject).filter(isObject);
}

/** Where Gemini CLI keeps a project's chats, memory and temporary files, once it has started there. */
function projectFolder(userFolder: string, cwd: string): string | undefined {
  const registry = join(userFolder, "projects.json");
  const projects = existsSync(registry) ? obj(parseObject(readFileSync(registry, "utf8"))?.projects) : {};
  const slug = str(projects[process.platform === "win32" ? cwd.toLowerCase() : cwd]);
  return slug ? join(userFolder, "tmp", slug) : undefined;
}

/** The parts of that folder to which the model is sent. The chat files are not among them. */
export function ownPlaces(userFolder: string, cwd: string, sessionId: string): OwnPlace[] {
  const folder = projectFolder(userFolder, cwd);
  if (folder === undefined) return [];
  return [
    { path: join(folder, sessionId), use: "scratch" },
    { path: join(folder, "memory"), use: "memory" },
    { path: join(folder, "tool-outputs", `session-${sessionId}`), use: "read" },
  ];
}

/** The paths of a project's chat files, or of one session's. A session may have several. */
export function chatFiles(userFolder: string, cwd: string, sessionId?: string): string[] {
  const project = projectFolder(userFolder, cwd);
  const folder = project && join(project, "chats");
  if (!folder || !existsSync(folder)) return [];
  const ending = sessionId === undefined ? ".jsonl" : `-${sessionId.slice(0, 8)}.jsonl`;
  return readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));
}

/** The id of the stored session that was asked for, or else of the latest in which the model has answered. */
export function storedSession(userFolder: string, cwd: string, wanted: string | undefined): string {
  const paths = chatFiles(userFolder, cwd, wanted);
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
