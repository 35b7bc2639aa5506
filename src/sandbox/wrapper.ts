// The program that an agent takes for bash.
import type { Environment } from "../process/environment.ts";
import { ABOUT_WORDS, SECRET_ENDINGS, SECRET_WORDS } from "../support/secret-shapes.ts";
import { shellWord } from "../support/shell-word.ts";
import { HIDDEN } from "./hidden.ts";

// Patterns for a name in capitals between two "_". A regular expression would cost bash 10 ms for each command.
const each = (words: string, pattern: (word: string) => string | string[]): string[] =>
  words.toUpperCase().split("|").flatMap(pattern);
const SECRET = [
  ...each(SECRET_ENDINGS, (word) => [`*${word}_*`, `*${word}[0-9]*`]),
  ...each(SECRET_WORDS, (word) => `*_${word}_*`),
  ...HIDDEN.variables.map((name) => `_${name}_`),
];
const NO_SECRET = [...each(ABOUT_WORDS, (word) => `*_${word}_`), "_GIT_CONFIG_KEY_[0-9]*"];
/** Most names hold none of these, and bash is spared the longer lists. */
const WORDS = each(`${SECRET_ENDINGS}|${SECRET_WORDS}|${HIDDEN.variables.join("|")}`, (word) => word);
const STEMS = WORDS.filter((word) => !WORDS.some((other) => other !== word && word.includes(other)));
const [IS_SECRET, IS_NO_SECRET] = [SECRET, NO_SECRET].map(
  (list) => new RegExp(`^(${list.join("|").replaceAll("*", ".*")})$`, "i"),
);

const isShellName = (name: string): boolean => /^[a-z_]\w*$/i.test(name);

/** The variables that commands do not get. The wrapper also finds those that the agent adds by itself. */
export function hiddenVariables(env: Environment, passEnv: readonly string[]): Environment {
  const isHidden = (name: string): boolean => {
    const words = `_${name.replace(/\W/g, "_")}_`;
    const isFunction = name.startsWith("BASH_FUNC_");
    return Boolean(IS_SECRET?.test(words)) && !IS_NO_SECRET?.test(words) && !isFunction && !passEnv.includes(name);
  };
  return Object.fromEntries(Object.entries(env).filter(([name]) => isHidden(name)));
}

export interface WrapperParts {
  bash: string;
  /** The jail's line. */
  entry: string;
  passEnv: readonly string[];
  /** The names of the caller's variables that are hidden. */
  secrets: readonly string[];
  /** What the caller's PATH became for the agent, and what it was. */
  path: { agents: string; callers: string };
  variables: Environment;
  /** It gains a byte for each run. */
  runsPath: string;
  /** It gains a line for each connection that was stopped. */
  refusalsPath: string;
  /** What to say when a command fails. */
  notePath: string;
}

export function wrapperScript(parts: WrapperParts): string {
  const { bash, entry, passEnv, path, variables } = parts;
  const [runs, refusals, note] = [parts.runsPath, parts.refusalsPath, parts.notePath].map(shellWord);
  const initials = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"];
  // Bash hands on a variable with a name such as INPUT_GITHUB-TOKEN, and can neither list nor unset it.
  const odd = parts.secrets.filter((name) => !isShellName(name)).map((name) => shellWord(`--unset=${name}`));
  // The variables go before the jail is entered, so that no process inside has ever had them.
  // A login shell sets PATH afresh, so the caller's is put back, and none is started inside.
  return `#!${bash} -p
echo >>${runs} || exit 126
if [[ $1 == --reins-command ]]; then IFS= read -r -d '' reins_line <"$2"; [[ $reins_line ]] || exit 126; set -- -c -- "$reins_line"; fi
reins_hide() {
local LC_ALL=C reins_name
for reins_name in ${initials.map((letter) => `\${!${letter}*}`).join(" ")}; do
  case \${reins_name^^} in ${STEMS.map((stem) => `*${stem}*`).join("|")}) ;; *) continue;; esac
  case $reins_name in ${["reins_*", ...passEnv.filter(isShellName).map((name) => `"${name}"`)].join("|")}) continue;; esac
  case _\${reins_name^^}_ in ${NO_SECRET.join("|")}) ;; ${SECRET.join("|")}) unset -v "$reins_name";; esac
done
}
reins_hide
reins_from=${shellWord(path.agents)} reins_to=${shellWord(path.callers)}
if [[ $reins_from && $PATH == *"$reins_from"* ]]; then PATH=\${PATH/"$reins_from"/"$reins_to"}; else PATH=\${reins_to:+$reins_to:}$PATH; fi
[[ $1 == -c && $2 == -l ]] && set -- -c "\${@:3}"
export ${Object.entries(variables)
    .map(([name, value]) => `${name}=${shellWord(value)}`)
    .join(" ")}
mapfile -t reins_before <${refusals}
${odd.length > 0 ? `/usr/bin/env ${odd.join(" ")} ` : ""}${entry}
reins_status=$?
mapfile -t -n 3 -s \${#reins_before[@]} reins_new <${refusals}
(( \${#reins_new[@]} )) && printf '[sandbox] %s\\n' "\${reins_new[@]}" >&2
(( reins_status && ! \${#reins_new[@]} )) && IFS= read -r reins_line <${note} && printf '%s\\n' "$reins_line" >&2
exit $reins_status
`;
}
