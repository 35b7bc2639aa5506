import { existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { runsOtherCode } from "../policy/programs.ts";
import { parseShellLine } from "../policy/shell-line.ts";
import type { Handler } from "./settings.ts";

const SCRIPT = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|lua|ps1|awk|go|java|jar)$/;

export interface HookPrograms {
  /** The real paths of the programs and scripts that it names. One that does not exist yet counts too. */
  files: string[];
  /** It runs code that its text does not name, as `npm test` does. */
  runsMore: boolean;
}

/** What a command hook runs, as far as its text shows. */
export function programsOf({ type, command = "", args, env: own }: Handler, places: Places): HookPrograms {
  if (type !== "command") return { files: [], runsMore: false };
  const env: Record<string, string | undefined> = {
    HOME: places.home,
    ...places.env,
    ...own,
    CLAUDE_PROJECT_DIR: places.cwd,
  };
  const expand = (word: string): string =>
    word
      .replace(/\$\((git rev-parse --show-toplevel|pwd)\)|\$\{?PWD\b\}?/g, () => places.cwd)
      .replace(
        /\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)/g,
        (whole, braced, usual, bare) => env[braced ?? bare] ?? usual ?? whole,
      );
  const folders = [places.cwd];
  const found = new Set<string>();
  let runsMore = false;
  const at = (word: string): string[] => folders.map((cwd) => followLinks(absolutePath(word, { ...places, cwd })));
  const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

  function visit([program = "", ...rest]: string[]): void {
    if (program === "cd") folders.push(...at(rest.at(-1) ?? ""));
    if (program.includes("$")) runsMore = true;
    else if (program.includes("/")) for (const path of at(program)) found.add(path);
    else {
      const onPath = (env.PATH ?? "")
        .split(delimiter)
        .map((folder) => resolve(places.cwd, folder, program))
        .find(isFile);
      if (onPath !== undefined) found.add(followLinks(onPath));
    }
    if (!runsOtherCode(program)) return;
    const inline = /sh$/.test(program) ? rest[rest.findIndex((word) => /^-\w*c$/.test(word)) + 1 || -1] : undefined;
    if (inline !== undefined) return visitLine(inline);
    const scripts = rest.flatMap((word) => {
      const name = word.replace(/^-[\w-]+=/, "");
      return /[$\n]/.test(name)
        ? []
        : at(name).filter((path) => isFile(path) || (SCRIPT.test(path) && !/\s/.test(name)));
    });
    for (const path of scripts) found.add(path);
    runsMore ||= scripts.length === 0;
  }

  function visitLine(text: string): void {
    const line = parseShellLine(text);
    for (const { words, assignments } of line.commands) {
      for (const [, name = "", value = ""] of assignments.map((one) => /^(\w+)=(.*)$/s.exec(one.value) ?? []))
        env[name] = expand(value);
      if (words.length > 0) visit(words.map(({ value }) => expand(value)));
    }
    if (line.understood) return;
    // The parser skips some constructs, such as `case`, so there every word that looks like a script counts.
    for (const word of text
      .replace(/["']/g, "")
      .split(/[\s;|&()]+/)
      .map(expand))
      if (SCRIPT.test(word) && !word.includes("$")) for (const path of at(word)) found.add(path);
  }

  if (args) visit([command, ...args].map(expand));
  else visitLine(command);
  return { files: [...found], runsMore };
}
