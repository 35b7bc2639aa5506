// The ways in which git's settings make a reading command run the checkout's code.
import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import { followLinks } from "../../files/links.ts";
import { isInside, rootsOf } from "../paths.ts";
import { projectProgram, runsOtherCode } from "../programs.ts";
import { has } from "../reading/arguments.ts";
import { isLiteral, parseShellLine } from "../shell-line.ts";
import { type Setting, settingsAt, submodulesAt } from "./ask-git.ts";
import type { GitCall } from "./readings.ts";

/** What a file of the checkout may set, when the user's settings include that file. */
const INERT_KEY =
  /^(alias|advice|branch|color|commit|fetch|include|includeif|init|merge|pull|push|rebase|rerere|tag|user)\.|^core\.(autocrlf|eol|whitespace|hookspath|ignorecase|filemode)$|^blame\.ignorerevsfile$|^diff\.(algorithm|renames|colormoved)$/;
const MOST_SUBMODULES = 100;

/** A sentence that says what the command would run and how to avoid that, if it would run the checkout's code. */
export function gitHazard(call: GitCall, places: Places): string | undefined {
  const roots = [call.root];
  for (const root of roots) {
    const hazard = hazardAt(root, call, places);
    if (hazard !== undefined) return hazard;
    // These two run `git status` in each submodule, where a relative setting names that submodule's files.
    const hasSubmodules = [".gitmodules", join(".git", "modules")].some((name) => existsSync(join(root, name)));
    if (!hasSubmodules || !/^(status|diff)$/.test(call.subcommand)) continue;
    roots.push(...submodulesAt(root, places).filter((folder) => existsSync(join(folder, ".git"))));
    if (roots.length > MOST_SUBMODULES) return "There are too many submodules to check what git would run in them.";
  }
  return undefined;
}

function hazardAt(root: string, call: GitCall, places: Places): string | undefined {
  const { subcommand, parsed } = call;
  const settings = new Map(settingsAt(root, call.settings, places).map((one) => [one.key, one]));
  const project = [root, ...rootsOf(places)];
  const usersOwn = [".gitconfig", join(".config", "git", "config")].map((name) => join(places.home, name));
  const isCheckouts = (path: string): boolean => {
    const real = followLinks(path);
    return project.some((folder) => isInside(real, folder) && !relative(folder, real).split(sep).includes(".git"));
  };
  const mayRunCheckout = (text: string): boolean => {
    const { commands, understood, inputs } = parseShellLine(text);
    const isRisky = ({ words, assignments }: (typeof commands)[number]): boolean => {
      const program = words[0]?.value ?? "";
      const paths = words.map(({ value }) => absolutePath(value.replace(/^-[\w-]+=/, ""), { ...places, cwd: root }));
      return (
        assignments.length > 0 ||
        !words.every(isLiteral) ||
        runsOtherCode(program) ||
        projectProgram(program, places, root) !== undefined ||
        paths.some((path, index) => (index > 0 || program.includes("/")) && existsSync(path) && isCheckouts(path))
      );
    };
    return !understood || inputs.length > 0 || commands.some(isRisky);
  };

  const readsWorkTree = /^(status|diff|blame|ls-files)$/.test(subcommand);
  const converts = call.showsLines || subcommand === "blame" || (subcommand === "log" && has(parsed, "L"));
  /** The words that keep a setting's program from running, if this command could run it. */
  const cureFor = (key: string): string | undefined => {
    if (key === "core.fsmonitor") return "git -c core.fsmonitor=false";
    if (/^filter\..*\.(clean|process|smudge)$/s.test(key) && (readsWorkTree || converts)) return `git -c ${key}=`;
    if (
      /^gpg\.(.*\.)?program$/s.test(key) &&
      /^(log|show|reflog|stash)$/.test(subcommand) &&
      checksSignatures(settings)
    )
      return "git -c log.showSignature=false";
    if (!converts || subcommand === "grep") return undefined;
    if (/^diff\..*\.textconv$/s.test(key) && !has(parsed, "no-textconv")) return `git ${subcommand} --no-textconv`;
    const isExternal = /^diff\.(external|.*\.command)$/s.test(key) && /^(diff|stash)$/.test(subcommand);
    return isExternal && !has(parsed, "no-ext-diff") ? `git ${subcommand} --no-ext-diff` : undefined;
  };

  const external = places.env?.GIT_EXTERNAL_DIFF;
  if (external) settings.set("diff.external", { key: "diff.external", value: external, file: undefined });
  for (const { key, value, file } of settings.values()) {
    if (file !== undefined && !usersOwn.includes(file) && isCheckouts(file) && !INERT_KEY.test(key))
      return `Git takes the setting ${key} from the checkout's ${file}, so it could run the checkout's code.`;
    const cure = cureFor(key);
    if (cure !== undefined && mayRunCheckout(value))
      return `Git's setting ${key} could run the checkout's code. Use \`${cure}\`.`;
  }

  // Both write the index when they find it stale, and `git diff` does so whatever GIT_OPTIONAL_LOCKS says (seen in 2.39).
  if (!/^(status|diff)$/.test(subcommand)) return undefined;
  const folder = settings.get("core.hookspath")?.value ?? join(".git", "hooks");
  const hook = resolve(absolutePath(folder, { ...places, cwd: root }), "post-index-change");
  if (existsSync(hook)) return `Git would run the hook ${hook}. Use \`git -c core.hooksPath=/dev/null\`.`;
  const named = [...settings.values()].find(
    ({ key, value }) => key.startsWith("hook.") && value === "post-index-change",
  );
  return named && `Git would run the hook that its setting ${named.key} names.`;
}

function checksSignatures(settings: ReadonlyMap<string, Setting>): boolean {
  const isOn = !/^(false|no|off|0)$/i.test(settings.get("log.showsignature")?.value ?? "false");
  return (
    isOn ||
    [...settings.values()].some(({ key, value }) => /^(format\.pretty|pretty\.)/.test(key) && value.includes("%G"))
  );
}
