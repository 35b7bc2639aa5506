import { isAbsolute, relative, resolve, sep } from "node:path";
import type { Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";

/** Where a path can end up. Some tools remove `..` before they touch the disk and some do not, so both count. */
export function destinations(path: string): string[] {
  return [...new Set([followLinks(path), followLinks(resolve(path))])];
}

/** Whether `path` is `folder` or lies below it, by whole segments. */
export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The folders that make up the project: `cwd`, and then the added ones. */
export function rootsOf({ cwd, addDirs = [] }: Places): string[] {
  return [cwd, ...addDirs];
}

/** The rest of `path` after `folder`, or nothing if it lies elsewhere. Both are resolved, so this is quick. */
export function wayFrom(folder: string, path: string): string | undefined {
  if (!path.startsWith(folder)) return undefined;
  if (path.length === folder.length || folder.endsWith(sep)) return path.slice(folder.length);
  return path[folder.length] === sep ? path.slice(folder.length + 1) : undefined;
}

// Writing any of these makes code run later, or changes what a later session is allowed to do.
const SETTINGS =
  /(^|\/)(\.(git|claude|codex|gemini|pi|opencode|copilot|cursor|agents|reins|claudestream)|\.(mcp|claude)\.json|opencode\.jsonc?|\.github\/(hooks|copilot|extensions|(lsp|mcp)\.json))(\/|$)/i;

/** Whether a path belongs to git or to the settings of any agent. The folders above its root do not count. */
export function isSettings(path: string, roots: readonly string[]): boolean {
  const root = roots.find((one) => isInside(path, one)) ?? roots[0] ?? sep;
  return SETTINGS.test(relative(root, path).split(sep).join("/"));
}
