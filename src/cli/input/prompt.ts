import { spawnSync } from "node:child_process";
import { fstatSync } from "node:fs";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { readText } from "../../files/read-text.ts";
import { ReinsError } from "../../index.ts";
import type { TurnFlags } from "./flags.ts";

/** Many times what any model's context holds. */
const MOST_MEGABYTES = 64;

/** The prompt that the argument or a flag gives. A dash stands for stdin. */
export function givenPrompt(
  argument: string | undefined,
  { prompt, promptFile }: Pick<TurnFlags, "prompt" | "promptFile">,
): string | undefined {
  if ([argument, prompt, promptFile].filter((one) => one !== undefined).length > 1)
    throw new ReinsError(
      "invalid_options",
      "The prompt was given twice. Use only one of the argument, --prompt and --prompt-file.",
    );
  if (promptFile === undefined || promptFile === "-") return argument ?? prompt ?? promptFile;
  return nonEmpty(
    readText(promptFile)
      .replaceAll("\r\n", "\n")
      .replace(/^\s*\n/, "")
      .trimEnd(),
    `${promptFile} is empty. Say in it what the agent should do.`,
  );
}

/** The same for a command whose prompt is optional. */
export async function optionalPrompt(flags: Pick<TurnFlags, "prompt" | "promptFile">): Promise<string | undefined> {
  const given = givenPrompt(undefined, flags);
  return given === "-" ? readPrompt(given, true) : given;
}

/** The prompt from `givenPrompt`, from stdin, or from both. */
export async function readPrompt(
  given: string | undefined,
  fromStdin: boolean,
  onNothingPiped?: () => void,
): Promise<string> {
  if (given === "-") return readPrompt(undefined, true);
  if (given !== undefined && !fromStdin) return nonEmpty(given, "The prompt is empty. Say what the agent should do.");
  if (isatty(0) && !fromStdin) {
    throw new ReinsError(
      "invalid_options",
      'There is no prompt. Give it as an argument, as in: reins ask "Why does the build fail?"',
    );
  }
  const piped = (await text(limited(process.stdin))).replace(/^\s*\n/, "").trimEnd();
  if (piped === "" && given) onNothingPiped?.();
  return nonEmpty(
    [given ?? "", piped].filter(Boolean).join("\n\n"),
    "The prompt is empty: there was no argument, and nothing came from stdin.",
  );
}

async function* limited(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of input) {
    bytes += chunk.length;
    if (bytes > MOST_MEGABYTES * 2 ** 20) {
      const cure = "Save it to a file, and ask the agent to read that.";
      throw new ReinsError("invalid_options", `There is more than ${MOST_MEGABYTES} MB on stdin. ${cure}`);
    }
    yield chunk;
  }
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
