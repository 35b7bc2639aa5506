import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { invalidFile, readText } from "../files/read-text.ts";
import { parseToml } from "../files/read-toml.ts";
import { obj, parseObject, str } from "../support/json.ts";
import { invalidOptions } from "../support/problems.ts";
import { didYouMean } from "../support/suggest.ts";
import { checkDefinition, SUFFIX } from "./check.ts";
import type { Definition } from "./format.ts";

export const OLD_SUFFIX = ".agent.json";
const FOLDERS = [join(".reins", "agents"), join(".claudestream", "agents")];

export const endsIn = (path: string, suffix: string): boolean => path.toLowerCase().endsWith(suffix);

/** The definitions under a directory, by name. The first of a name wins, and an old file counts until it is migrated. */
export function definitionsIn(cwd: string): Map<string, string> {
  const found = new Map<string, string>();
  const folders = FOLDERS.map((folder) => resolve(cwd, folder)).filter(existsSync);
  for (const suffix of [SUFFIX, OLD_SUFFIX]) {
    for (const folder of folders) {
      for (const file of readdirSync(folder).filter((one) => endsIn(one, suffix) && !one.startsWith("."))) {
        const [name, path] = [file.slice(0, -suffix.length), join(folder, file)];
        if (!found.has(name) && (suffix === SUFFIX || !isMigrated(path))) found.set(name, path);
      }
    }
  }
  return new Map([...found].sort(([a], [b]) => a.localeCompare(b)));
}

/** The new file is named after the `name` in the old one, which need not be that file's own. */
function isMigrated(path: string): boolean {
  const name = str(obj(parseObject(readText(path))).name);
  return name !== undefined && existsSync(join(dirname(path), name + SUFFIX));
}

/** The file that a name or a path means. */
export function locate(nameOrPath: string, cwd: string): string {
  if (typeof nameOrPath !== "string" || nameOrPath === "")
    throw invalidOptions("Give a definition's name, or the path of its file.");
  if (/[\\/]|\.(toml|json)$/i.test(nameOrPath)) return resolve(nameOrPath);
  const known = definitionsIn(cwd);
  const path = known.get(nameOrPath);
  if (path !== undefined) return path;
  const names = [...known.keys()];
  const others = names.length === 0 ? "" : didYouMean(nameOrPath, names) || ` There are: ${names.join(", ")}.`;
  throw invalidFile(resolve(cwd, FOLDERS[0] as string, nameOrPath + SUFFIX), ` does not exist.${others}`);
}

export function readDefinition(path: string, agents: readonly string[]): Definition {
  if (endsIn(path, OLD_SUFFIX))
    throw invalidFile(path, ` is in claudestream's old format. To write it as TOML, run: reins agent migrate ${path}`);
  if (!endsIn(path, SUFFIX)) throw invalidFile(path, ` is no definition: its name must end in ${SUFFIX}.`);
  return checkDefinition(structuredClone(parseToml(readText(path), path)), path, agents);
}
