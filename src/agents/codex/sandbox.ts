import type { SandboxHost } from "../../driver/contract.ts";
import { parseShellLine } from "../../policy/shell-line.ts";
import { say, unsupported } from "../../support/problems.ts";
import { FULL_ACCESS, type Requirements } from "./account/requirements.ts";

const PLAIN = /^[\w/.][\w%+=:/.-]*$|^--?[\w=-]+$/;
const MOST_NAMED = 50;
/** Codex applies such a command's patch by itself only if it sees the command. Inside, its program of that name does. */
const FIND_PATCHER =
  'for reins_folder in "$(printenv CODEX_HOME || echo ~/.codex)"/tmp/arg0*/*/; do PATH+=:$reins_folder; done; ';

/**
 * The line that Codex runs in the place of a command. No setting or variable changes its shell (seen in 0.177.3).
 * The command's plain words follow an `exec`, so they never run there. They are for the user's own rules to match.
 */
export function confinedLine(sandbox: SandboxHost, command: string): string {
  const named = parseShellLine(command)
    .commands.slice(0, MOST_NAMED)
    .map(({ words }) => {
      const end = words.findIndex(({ value, dynamic }) => dynamic || !PLAIN.test(value));
      return words
        .slice(0, end < 0 ? undefined : end)
        .map(({ value }) => value)
        .join(" ");
    });
  return [
    sandbox.lineFor(command.includes("apply_patch") ? FIND_PATCHER + command : command),
    ...named.filter(
      (one) =>
        one !== "" &&
        !/^(if|then|else|elif|fi|do|done|for|while|until|case|esac|in|function|select|time|coproc)\b/.test(one),
    ),
  ].join(" && ");
}

/** Inside Codex's own sandbox, the wrapper could not join its namespaces. */
export function refuseOwnSandbox(own: string | undefined, required: Requirements): void {
  required.check(FULL_ACCESS, {});
  if (own !== undefined && own !== FULL_ACCESS)
    throw unsupported(say`{sandbox} cannot run inside Codex's own sandbox "${own}". Give one of the two.`);
}
