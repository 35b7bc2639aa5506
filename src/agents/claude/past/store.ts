import { basename, join, resolve } from "node:path";
import type { SessionStore, StoredSession, StorePlace } from "../../../driver/contract.ts";
import {
  isPlainId,
  lastRecordsIn,
  listFiles,
  namesIn,
  newestFirst,
  recordsIn,
  type SessionFile,
} from "../../../driver/past/files.ts";
import { str } from "../../../support/json.ts";
import { readConversation } from "./conversation.ts";
import { promptIn } from "./records.ts";

/** A longer name of a project's folder is cut here, and gets a hash (seen in 2.1.358). */
const LONGEST_NAME = 200;

const dashed = (cwd: string): string => cwd.replace(/[^A-Za-z0-9]/g, "-").slice(0, LONGEST_NAME);

function projectsFolder({ env, home, cwd }: StorePlace): string {
  return resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "projects");
}

function foldersOf(place: StorePlace): string[] {
  const projects = projectsFolder(place);
  const name = dashed(place.cwd);
  const chosen = place.env.CLAUDE_CONFIG_DIR && place.env.CLAUDE_CODE_PROJECT_DIR_NAME;
  const names = name.length < LONGEST_NAME ? [name] : namesIn(projects).filter((one) => one.startsWith(name));
  return (chosen ? [chosen] : names).map((one) => join(projects, one));
}

async function describe(file: SessionFile, place: StorePlace): Promise<Omit<StoredSession, "updatedAt"> | undefined> {
  let firstPrompt: string | undefined;
  let hasBegun = false;
  for await (const record of recordsIn(file.path, place)) {
    // Older versions kept a subagent's file beside the sessions.
    if (record.isSidechain === true && !hasBegun) return undefined;
    if (record.type !== "user" && record.type !== "assistant") continue;
    // Two directories can have one dashed name. A fork may begin with the records of any other.
    const cwd = str(record.cwd) ?? place.cwd;
    if (!hasBegun && cwd !== place.cwd && dashed(cwd) === dashed(place.cwd)) return undefined;
    hasBegun = true;
    firstPrompt = promptIn(record);
    if (firstPrompt !== undefined) break;
  }
  if (!hasBegun) return undefined;
  let [given, made]: (string | undefined)[] = [];
  for await (const record of lastRecordsIn(file, place)) {
    if (record.type === "custom-title") given = str(record.customTitle);
    if (record.type === "ai-title") made = str(record.aiTitle);
  }
  return { id: basename(file.path, ".jsonl"), name: given || made, firstPrompt };
}

export const sessions: SessionStore = {
  list(place) {
    const paths = foldersOf(place).flatMap((folder) =>
      namesIn(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : [])),
    );
    return listFiles(paths, place, (file) => describe(file, place));
  },
  async read(place, id) {
    if (!isPlainId(id)) return undefined;
    const find = (folders: string[]): SessionFile | undefined =>
      newestFirst(
        folders.map((folder) => join(folder, `${id}.jsonl`)),
        place,
      )[0];
    // Claude Code resumes a session from any directory.
    const projects = projectsFolder(place);
    const file = find(foldersOf(place)) ?? find(namesIn(projects).map((name) => join(projects, name)));
    return file && readConversation(file.path, place);
  },
};
