import type { ReinsError } from "../../core/errors.ts";
import { startFailed } from "../../support/problems.ts";

const ANSWER_ONCE = 'Run "claude" once in that folder, and answer it.';

/** The screens that come before the input box (seen in 2.1.358): the words that tell each, its name, and its cure. */
const SCREENS: readonly (readonly [RegExp, string, string])[] = [
  [/trust\s*this\s*folder/i, "trust screen: the folder is not trusted", ANSWER_ONCE],
  [/Select\s*login\s*method/, "login screen", 'Run "claude" and log in.'],
  [
    /Choose\s*the\s*text\s*style|Security\s*notes|Unable\s*to\s*connect\s*to\s*Anthropic/,
    "onboarding screen",
    'Run "claude" once, and finish its set-up.',
  ],
  [/Detected\s*a\s*custom\s*API\s*key/, "question about the API key in the environment", ANSWER_ONCE],
  [
    /Bypass\s*Permissions\s*mode/,
    "warning about bypassing permissions",
    'Accept it once in "claude", or set "skipDangerousModePermissionPrompt" in its settings.',
  ],
  [/new\s*MCP\s*servers?\s*found/i, "question about the project's MCP servers", ANSWER_ONCE],
  [/Settings\s*Error/, "screen for a settings file that is not valid", "Correct that file."],
];

/** The end of a screen, for an error message. */
export function quoted(screen: string): string {
  return `Its screen:\n${screen.split("\n").slice(-15).join("\n").slice(-1500)}`;
}

/** The error for a start screen that reins knows. It never answers one for the user. */
export function startScreen(screen: string): ReinsError | undefined {
  const [, name, cure] = SCREENS.find(([words]) => words.test(screen)) ?? [];
  if (name === undefined) return undefined;
  return startFailed(`Claude Code stopped at its ${name}. ${cure} ${quoted(screen)}`);
}

/** The error for a start that went quiet at a screen that reins does not know. */
export function unknownScreen(screen: string): ReinsError {
  return startFailed(
    `Claude Code did not become ready. Either it waits at a screen (${ANSWER_ONCE.slice(0, -1)}), or the hooks that carry the gate are off (remove --bare, --safe-mode and "disableAllHooks"). ${quoted(screen)}`,
  );
}
