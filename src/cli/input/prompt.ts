import { spawnSync } from "node:child_process";
import { fstatSync } from "node:fs";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { ReinsError } from "../../index.ts";

/** The prompt from the argument or `--prompt`, from stdin, or from both. */
export async function readPrompt(
  given: string | undefined,
  fromStdin: boolean,
  onNothingPiped?: () => void,
): Promise<string> {
  if (given !== undefined && !fromStdin) return nonEmpty(given, "The prompt is empty. Say what the agent should do.");
  if (isatty(0) && !fromStdin) {
    throw new ReinsError(
      "invalid_options",
      'There is no prompt. Give it as an argument, as in: reins ask "Why does the build fail?"',
    );
  }
  const piped = (await text(process.stdin)).replace(/^\s*\n/, "").trimEnd();
  if (piped === "" && given) onNothingPiped?.();
  return nonEmpty(
    [given ?? "", piped].filter(Boolean).join("\n\n"),
    "The prompt is empty: there was no argument, and nothing came from stdin.",
  );
}

function nonEmpty(prompt: string, problem: string): string {
  if (prompt.trim() === "") throw new ReinsError("invalid_options", problem);
  return prompt;
}

// FIONREAD counts the bytes in a pipe without taking them, and Node has no call for it.
const PEEK = 'my $n = pack "i", 0; exit !(ioctl(STDIN, 0x541B, $n) && unpack "i", $n)';

/** Whether stdin holds data. None is taken: it may be the list that a shell loop around reins is reading. */
export function stdinHasData(): boolean {
  const stats = fstatSync(0);
  // On macOS this also counts what is in a pipe.
  if (stats.size > 0) return true;
  if (process.platform !== "linux" || !(stats.isFIFO() || stats.isSocket())) return false;
  return spawnSync("/usr/bin/perl", ["-e", PEEK], { env: {}, stdio: ["inherit", "ignore", "ignore"] }).status === 0;
}
