// Most agents, and the hooks that reins gives them, are Node programs.
import { basename, delimiter, dirname } from "node:path";
import { type Environment, searchPathOf } from "./environment.ts";
import { findBinary } from "./find-binary.ts";

/** Puts the host's own Node at the end of a `PATH` that has none, as under cron. */
export function withNode(env: Environment): Environment {
  if (basename(process.execPath) !== "node" || findBinary("node", env.PATH ?? "/usr/bin:/bin")) return env;
  return { ...env, PATH: [searchPathOf(env), dirname(process.execPath)].filter(Boolean).join(delimiter) };
}

/** A sentence to add to an error, if a program's output shows that it could not load what NODE_OPTIONS names. */
export function preloadAdvice({ env, cwd }: { env: Environment; cwd: string }, output: string): string {
  const preloads = /(^|\s)(-r|--require|--import|--(experimental-)?loader)\b/.test(env.NODE_OPTIONS ?? "");
  if (!preloads || !/Cannot find (module|package)/.test(output)) return "";
  return ` NODE_OPTIONS preloads a module that cannot be found from ${cwd}. Give its absolute path, or remove the variable.`;
}
