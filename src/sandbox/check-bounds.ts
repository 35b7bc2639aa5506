import { tmpdir } from "node:os";
import type { Sandbox } from "../core/types.ts";
import { followLinks } from "../files/links.ts";
import { isInside, isSettings } from "../policy/paths.ts";
import { named, say, type Words } from "../support/problems.ts";
import type { Bounds } from "./bounds.ts";
import { hostProblem } from "./hosts.ts";
import { LOADED_OUTSIDE, SETTINGS } from "./layout.ts";

const about = (key: string, problem: string): Words => say`${named(`sandbox.${key}`, `sandbox.${key}`)}: ${problem}`;

/** What is wrong with a sandbox's options. Bounds with problems must not be used. */
export function problemsOf({ hosts = [], write = [], denyRead = [] }: Sandbox, bounds: Bounds): Words[] {
  const { roots } = bounds.policy;
  const problems = hosts.flatMap((text) => hostProblem(text) ?? []).map((problem) => about("hosts", problem));
  for (const [key, paths] of Object.entries({ write, denyRead }))
    for (const path of paths.filter((one) => /[*?]/.test(one)))
      problems.push(about(key, `"${path}" is a pattern. Give a path, or use a deny rule such as read(**/.env).`));
  for (const problem of bounds.write.map((path) => tooWide(path) ?? staysReadOnly(path, bounds)))
    if (problem) problems.push(about("write", problem));
  for (const problem of roots.map(tooWide))
    if (problem) problems.push(say`{sandbox} cannot take this {cwd} or these {addDirs}: ${problem}`);
  if (bounds.denyRead.includes("/") || bounds.policy.hides("/"))
    problems.push(say`{sandbox} can run no program while reading all of / is denied. Name the folders.`);
  for (const path of bounds.denyRead.filter((one) => one === roots[0]))
    problems.push(about("denyRead", `"${path}" is the working directory. List files or folders inside it instead.`));
  return problems;
}

function tooWide(folder: string): string | undefined {
  if (/^\/($|(proc|sys)(\/|$))/.test(folder))
    return `with ${folder} writable, nothing is confined. Name other folders.`;
  if (!isInside(followLinks(tmpdir()), folder)) return undefined;
  return `${folder} holds the private files of reins, and commands have a /tmp of their own. Name a folder inside it, or set TMPDIR to one elsewhere.`;
}

function staysReadOnly(path: string, { policy, repositories, loadedOutside }: Bounds): string | undefined {
  const isIn = (folders: readonly string[]): boolean => folders.some((folder) => isInside(path, folder));
  if (isIn(repositories) || (isIn(policy.roots) && isSettings(path, policy.roots)))
    return `"${path}" stays read-only: ${SETTINGS}.`;
  return isIn(loadedOutside) ? `"${path}" stays read-only: ${LOADED_OUTSIDE}.` : undefined;
}

/** The hidden places that commands get all the same, since the caller has named them. */
export function laidOpen({ hidden, granted }: Bounds): string[] {
  const places = new Set(hidden.map(followLinks));
  return granted.filter((path) => places.has(path));
}
