// The gate's own questions to git. They are asked before a call is allowed, so they must run nothing and write nothing.
import { execFile, spawnSync } from "node:child_process";
import { resolve } from "node:path";
import type { Places } from "../../driver/tool-table.ts";
import { outsideProgram } from "../programs.ts";

const LIMITS = { timeout: 10_000, killSignal: "SIGKILL", maxBuffer: 64 * 1024 * 1024, encoding: "utf8" } as const;
const INERT = [
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "diff.autoRefreshIndex=false",
  "log.showSignature=false",
  // Another value would run merge drivers.
  "log.diffMerges=separate",
];

export interface Setting {
  /** Its section and name are in lower case. */
  key: string;
  value: string;
  file: string | undefined;
}

const asFlags = (settings: readonly string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

function environment({ env, home }: Places): NodeJS.ProcessEnv {
  // A partial clone would otherwise fetch what it lacks, through a program that its settings name.
  return { HOME: home, ...env, GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
}

function askNow(args: string[], cwd: string, places: Places): string {
  const git = outsideProgram("git", places);
  if (git === undefined) return "";
  const { stdout, error } = spawnSync(git, ["-C", cwd, ...args], { ...LIMITS, env: environment(places) });
  if (error) throw new Error(`git did not tell its settings (${error.message})`);
  return stdout;
}

/** The settings in force at the root of a work tree. Where git cannot read them, the agent's command fails too. */
export function settingsAt(root: string, given: readonly string[], places: Places): Setting[] {
  const listing = askNow([...asFlags(given), "config", "--list", "--show-origin", "-z"], root, places);
  return [...listing.matchAll(/([^\0]*)\0([^\n\0]*)\n?([^\0]*)\0/g)].map(([, origin = "", key = "", value = ""]) => {
    return { key, value, file: origin.startsWith("file:") ? resolve(root, origin.slice(5)) : undefined };
  });
}

export function submodulesAt(root: string, places: Places): string[] {
  const listing = askNow([...asFlags(INERT), "ls-files", "--stage", "-z"], root, places);
  return [...listing.matchAll(/(?<=^|\0)160000 [^\t]*\t([^\0]*)/g)].map(([, path = ""]) => resolve(root, path));
}

/** What git prints, or nothing if it fails. `off` holds more settings that switch a program off. */
export function askGit(
  args: string[],
  cwd: string,
  places: Places,
  off: string[] = [],
  input = "",
): Promise<string | undefined> {
  const git = outsideProgram("git", places);
  if (git === undefined) return Promise.resolve(undefined);
  return new Promise((done) => {
    const all = ["-C", cwd, "--no-pager", ...asFlags([...INERT, ...off]), ...args];
    const child = execFile(git, all, { ...LIMITS, env: environment(places) }, (error, out) =>
      done(error ? undefined : out),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}
