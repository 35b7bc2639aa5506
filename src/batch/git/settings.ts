// A job's repository gets a copy of the user's settings, so that `git config` in a job changes only the copy.

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { bytesOf, type Git } from "./git.ts";

/** These describe one repository's layout, or have been followed already. */
const NOT_COPIED = /^(core\.(repositoryformatversion|bare|worktree)$|extensions\.|include(if)?\.)/;

/** As {@link Git.entries} gives text. A key with no value is true. */
export type Setting = [key: string, value: string | undefined];

/** Settings in the syntax of git's files. */
export function written(settings: readonly Setting[]): Buffer {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]*)(?:\.(.*))?\.([^.]*)$/s.exec(key) ?? [];
    const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
    return `[${heading}]\n\t${name}${value === undefined ? "" : ` = ${quoted(value)}`}\n`;
  });
  return bytesOf(lines.join(""));
}

export async function settingsIn(git: Git): Promise<{ own: Setting[]; users: Setting[] }> {
  const entries = await git.entries("config", "--list", "--show-scope", "-z");
  const found = { own: [] as Setting[], users: [] as Setting[] };
  for (let at = 0; at < entries.length; at += 2) {
    const [, key = "", value] = /^([^\n]*)(?:\n(.*))?$/s.exec(entries[at + 1] ?? "") ?? [];
    if (entries[at] === "command" || NOT_COPIED.test(key)) continue;
    (/^(local|worktree)$/.test(entries[at] ?? "") ? found.own : found.users).push([key, value]);
  }
  return found;
}

export const isAddress = (remote: string): boolean => /^[^/]+:/.test(remote);

/** The remotes whose address is the repository itself, or one of its worktrees. */
async function remotesInto(source: Git, commonFolder: string): Promise<string[]> {
  const names: string[] = [];
  for (const [, name = "", url = ""] of (await source.run("remote", "-v")).matchAll(
    /^(.*)\t(.*) \((?:fetch|push)\)/gm,
  )) {
    if (isAddress(url) && !url.startsWith("file:///")) continue;
    const there = source.at(isAddress(url) ? fileURLToPath(url) : resolve(source.folder, url));
    const folder = await there.ask("rev-parse", "--path-format=absolute", "--git-common-dir");
    if (folder !== undefined && realpathSync(folder) === realpathSync(commonFolder)) names.push(name);
  }
  return names;
}

/** What `copy` must be told, to have the settings that hold at the top of `source`. */
export async function settingsToCopy(source: Git, commonFolder: string, copy: Git): Promise<Setting[]> {
  const [here, there, inward] = await Promise.all([
    settingsIn(source),
    settingsIn(copy),
    remotesInto(source, commonFolder),
  ]);
  // The user's own file may include another only for repositories in certain places.
  const valuesOf = (settings: Setting[], wanted: string): string =>
    JSON.stringify(settings.filter(([key]) => key === wanted));
  const conditional = here.users.filter(([key]) => valuesOf(here.users, key) !== valuesOf(there.users, key));
  const top = Buffer.from(source.folder).toString("latin1");
  return [...conditional, ...here.own].flatMap(([key, value]): Setting[] => {
    const [, remote, name = ""] = /^remote\.(.*)\.([^.]*)$/s.exec(key) ?? [];
    if (remote !== undefined && inward.includes(bytesOf(remote).toString())) return [];
    const isRelative = /^(push)?url$/.test(name) && value && !isAddress(value) && !value.startsWith("~");
    return [[key, isRelative ? resolve(top, value) : value]];
  });
}
