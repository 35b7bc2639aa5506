import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import type { Settings } from "../claude/settings.ts";

const LONGEST_NAME = 200;

/**
 * The memory folder, which only the headless Claude Code announces. All folders and worktrees of a repository share
 * one (seen in 2.1.358).
 */
export function memoryFolder(transcriptPath: string, settings: Settings, places: Places): string {
  const chosen = settings.memoryFolder;
  if (chosen?.match(/^~?\/[^/]/)) return absolutePath(chosen, places);
  return join(dirname(dirname(transcriptPath)), folderName(repositoryOf(places.cwd) ?? places.cwd), "memory");
}

function repositoryOf(folder: string): string | undefined {
  const git = join(folder, ".git");
  if (!existsSync(git)) return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
  try {
    if (statSync(git).isDirectory()) return folder;
    const pointer = (from: string, name: string): string =>
      realpathSync(
        resolve(
          from,
          readFileSync(join(from, name), "utf8")
            .replace(/^gitdir:/, "")
            .trim(),
        ),
      );
    const own = pointer(folder, ".git");
    const common = pointer(own, "commondir");
    // The repository must know this worktree, or a checkout could claim the memory of any other.
    if (dirname(dirname(own)) !== common || pointer(own, "gitdir") !== git) return folder;
    return basename(common) === ".git" ? dirname(common) : common;
  } catch {
    // A submodule has no "commondir".
    return folder;
  }
}

function folderName(path: string): string {
  const name = path.replace(/[^a-z\d]/gi, "-");
  if (name.length <= LONGEST_NAME) return name;
  const hash = path.split("").reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, LONGEST_NAME)}-${Math.abs(hash).toString(36)}`;
}
