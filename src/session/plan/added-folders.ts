import { absolutePath, type Places } from "../../driver/tool-table.ts";
import { followLinks } from "../../files/links.ts";
import { strings } from "../../support/json.ts";
import { say, type Words } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import { name } from "../../support/schema.ts";

/** The real paths of `addDirs`, each once and without `cwd`. One that is no folder is described in `problems`. */
export function addedFolders(given: unknown, places: Places, problems: Words[]): string[] {
  const paths = strings(given).filter((path) => name.safeParse(path).success);
  const folders = paths.flatMap((path) => {
    const absolute = absolutePath(path, places);
    if (realFolder(absolute) !== undefined) return followLinks(absolute);
    const start = /^[/~]/.test(path) ? "" : ` A relative path starts at ${places.cwd}.`;
    problems.push(say`{addDirs}: "${path}" is not a directory.${start}`);
    return [];
  });
  return [...new Set(folders)].filter((folder) => folder !== places.cwd);
}

/** The caller's addition to the system prompt, and then the folders, which the model could not otherwise know. */
export function withFoldersNamed(appended: string | undefined, folders: readonly string[]): string | undefined {
  if (folders.length === 0) return appended;
  const named = `These folders count as part of the working directory: ${JSON.stringify(folders)}`;
  return appended === undefined ? named : `${appended}\n\n${named}`;
}
