import { dirname, join, resolve } from "node:path";
import { followLinks } from "../files/links.ts";
import { textToCompare } from "../files/read-text.ts";
import type { Environment } from "../process/environment.ts";
import { entriesOf, statOf } from "./view.ts";

const PATH = /^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]+)/gim;
const HEADER = /^[ \t]*(extraheader|password)[ \t]*=.*$/gim;
const LOGIN_IN_URL = /(?<=\bhttps?:\/\/)[^/@\s]+@/gi;
const PASSWORD_IN_HELPER = /^[ \t]*helper[ \t]*=.*password=.*$/gim;

/** The folders in which git keeps the repository around a folder: its own, its main work tree's, and those that lend it objects. */
export function gitFolders(start: string): string[] {
  const entry = join(start, ".git");
  if (statOf(entry) === undefined) return start === "/" ? [] : gitFolders(dirname(start));
  const own = followLinks(resolve(start, /^gitdir: (.*)/.exec(textToCompare(entry) ?? "")?.[1] ?? entry));
  const common = followLinks(resolve(own, textToCompare(join(own, "commondir"))?.trim() ?? "."));
  const lenders = textToCompare(join(common, "objects/info/alternates"))?.match(/^\/.*(?=\/objects$)/gm) ?? [];
  return [...new Set([own, common, ...lenders.map(followLinks)])];
}

/** The folders of the submodules that are not checked out, in the work tree around a folder. */
export function emptySubmodules(start: string): string[] {
  if (statOf(join(start, ".git")) === undefined) return start === "/" ? [] : emptySubmodules(dirname(start));
  const paths = [...(textToCompare(join(start, ".gitmodules")) ?? "").matchAll(PATH)];
  return paths
    .map(([, path = ""]) => join(start, path.trim()))
    .filter((folder) => statOf(folder)?.isDirectory() && entriesOf(folder).length === 0);
}

function configFiles(folder: string, depth = 0): string[] {
  const isRepository = statOf(join(folder, "HEAD")) !== undefined;
  const inner = depth > 16 ? [] : entriesOf(isRepository ? join(folder, "modules") : folder);
  const own = isRepository ? [join(folder, "config"), join(folder, "config.worktree")] : [];
  return [...own, ...inner.flatMap((one) => configFiles(one, depth + 1))];
}

/** Git's settings files with those that they include. For each that holds a token, as CI leaves one, its text without it. */
export function gitSettings(
  folders: readonly string[],
  homes: readonly string[],
): { files: string[]; withoutTokens: Map<string, string> } {
  const usersOwn = homes.flatMap((home) => [join(home, ".gitconfig"), join(home, ".config/git/config")]);
  const files = new Set([...folders.flatMap((folder) => configFiles(folder)), ...usersOwn].map(followLinks));
  const found = new Map<string, string>();
  for (const file of files) {
    const text = textToCompare(file) ?? "";
    for (const [, path = ""] of text.matchAll(PATH))
      files.add(
        followLinks(
          resolve(
            dirname(file),
            path.replace(/^~(?=\/)/, () => homes[0] ?? ""),
          ),
        ),
      );
    const clean = text.replace(HEADER, "").replace(PASSWORD_IN_HELPER, "").replace(LOGIN_IN_URL, "");
    if (clean !== text) found.set(file, clean);
  }
  // A section of another kind can have a `path` too, which names a folder.
  return { files: [...files].filter((file) => !statOf(file)?.isDirectory()), withoutTokens: found };
}

/** Agents run `git status` by themselves, outside the sandbox. These variables keep it from running the project's scripts. */
export function withoutGitHooks(env: Environment): Environment {
  const count = Number(env.GIT_CONFIG_COUNT) || 0;
  const settings = Object.entries({ "core.hooksPath": "/dev/null", "core.fsmonitor": "false" });
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${count + index}`, key],
    [`GIT_CONFIG_VALUE_${count + index}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: `${count + settings.length}` };
}

/** For commands: the caller's own settings again, without a token that CI gave in that way. */
export function gitVariablesInside(env: Environment): Environment {
  const keys = Object.keys(env).filter(
    (name) => /^GIT_CONFIG_KEY_\d+$/.test(name) && /extraheader$/i.test(env[name] ?? ""),
  );
  const blanks = keys.map((name) => [name.replace("KEY", "VALUE"), ""]);
  return { ...Object.fromEntries(blanks), GIT_CONFIG_COUNT: env.GIT_CONFIG_COUNT ?? "0" };
}
