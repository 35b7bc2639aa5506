// Without ripgrep, `grep_search` runs `git grep --untracked`, with the pattern where a flag could stand. If that fails
// for any reason it runs `grep -r`, which shows ignored files too (seen in 0.72.0).
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DriverOptions, NativeCall } from "../../driver/contract.ts";
import { absolutePath, type ToolSpec } from "../../driver/tool-table.ts";
import { str } from "../../support/json.ts";
import { TOOLS } from "./tools.ts";

/** The keys that neither make git fail nor switch the ignore files off. */
const SAFE_KEY =
  /^(pattern|dir_path|(in|ex)clude_pattern|names_only|total_max_matches|case_sensitive|fixed_strings|context|after|before)$/;
/** Patterns that git's extended expressions are sure to take: characters, simple classes and groups, and repeats of those. */
const ATOM = String.raw`(?:[^\\()[\]{}*+?|^$\0\n]|\\[wWsSd.()[\]{}*+?|^$\\/]|\[\^?(?:a-z|A-Z|0-9|[\w ,.'"])+\])[*+?]?|\\b`;
const GROUP = String.raw`\((?:${ATOM})+(?:\|(?:${ATOM})+)*\)[*+?]?`;
const BRANCH = String.raw`\^?(?:${ATOM}|${GROUP})+\$?`;
const SURE_PATTERN = new RegExp(String.raw`^${BRANCH}(?:\|${BRANCH})*$`);

/** Why a search must not run, if its pattern would be taken for a flag, such as one that names a program. */
export function flagLikePattern({ nativeTool, nativeInput }: NativeCall): string | undefined {
  const isFlag = nativeTool === "grep_search" && str(nativeInput.pattern)?.startsWith("-");
  return isFlag ? 'A pattern that begins with "-" would be taken for a flag. Begin it with "[-]".' : undefined;
}

/** The kind of a search that is sure to leave out what git ignores. */
export function narrowSearch({ nativeTool, nativeInput }: NativeCall, options: DriverOptions): ToolSpec | undefined {
  if (nativeTool !== "grep_search" || !Object.keys(nativeInput).every((key) => SAFE_KEY.test(key))) return undefined;
  const [pattern = "", folder = ".", files = ""] = ["pattern", "dir_path", "include_pattern"].map((key) =>
    str(nativeInput[key]),
  );
  // To git, any other file pattern can stand for a whole folder.
  const isSure = pattern.length < 500 && SURE_PATTERN.test(pattern) && /^((\*\*\/)?\*\.(\w+|\{[\w,]+\}))?$/.test(files);
  const hasGit = options.env.PATH?.split(":").some((one) => existsSync(join(one, "git")));
  if (!isSure || !hasGit || !ownsRepository(absolutePath(folder, options))) return undefined;
  return { ...TOOLS.grep_search, skipsIgnoredBut: "include_pattern" };
}

/** Git refuses another user's repository. */
function ownsRepository(folder: string): boolean {
  if (folder.includes("..")) return false;
  const git = join(folder, ".git");
  if (existsSync(git)) return [folder, git].every((path) => statSync(path).uid === process.getuid?.());
  return folder !== dirname(folder) && ownsRepository(dirname(folder));
}
