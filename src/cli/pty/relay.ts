import { constants } from "node:os";
import { type RelayedClaude, startForPerson } from "../../agents/claude-terminal/relay.ts";
import type { PtyCommandLine, PtyFlags } from "./flags.ts";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** Undoes what a program that was killed has left on: its second screen, mouse, paste, key and focus reports, and hidden cursor. */
const RESET = "\x1b7\x1b[?1049l\x1b8\x1b[?1000;1002;1003;1004;1006;2004;2026;2031l\x1b[<u\x1b[>4m\x1b[?25h\x1b[0m\r\n";
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Joins the user's terminal to Claude Code's, and returns its exit code. */
export async function relay(line: PtyCommandLine, place: { cwd: string; binary: string }): Promise<number> {
  const { stdin, stdout } = process;
  const { rest, passedOn, understood, literal } = line;
  const size = () => ({ columns: stdout.columns || 120, rows: stdout.rows || 40 });
  let freshness: NodeJS.Timeout | undefined;
  const claude = await startForPerson(
    {
      ...place,
      // The flags come after the prompt, where one with an optional value cannot take it for that.
      args: [...rest, ...passedOn, ...understood, ...(literal.length > 0 ? ["--", ...literal] : [])],
      onOutput(chunk) {
        freshness?.refresh();
        if (!stdout.write(chunk)) claude.setPaused(true);
      },
    },
    size(),
  );
  freshness = keepFresh(claude, line.flags);

  stdout.on("drain", () => claude.setPaused(false)).on("resize", () => claude.resize(size()));
  stdout.on("error", () => {
    claude.setPaused(false);
    claude.kill("SIGHUP");
  });
  for (const signal of FORWARDED) process.on(signal, () => claude.kill(signal));
  // Node takes the terminal out of raw mode when it exits, also after a crash.
  stdin.on("error", () => {});
  if (stdin.isTTY) stdin.setRawMode(true);
  stdin.on("data", (chunk: Buffer) => {
    freshness?.refresh();
    claude.write(chunk);
  });

  const { code, signal } = await claude.exited;
  clearInterval(freshness);
  if (stdin.isTTY) stdin.setRawMode(false);
  stdin.destroy();
  if (signal !== undefined && stdout.isTTY) stdout.write(RESET);
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

/** Starts the timer for freshness messages. One that a dialog holds back is not counted. */
function keepFresh(claude: RelayedClaude, flags: PtyFlags): NodeJS.Timeout | undefined {
  const { freshnessInterval, freshnessMessage = "Please wait for further instructions." } = flags;
  if (freshnessInterval === undefined) return undefined;
  const deadline = performance.now() + (flags.freshnessMaxDuration ?? Number.POSITIVE_INFINITY);
  let left = flags.freshnessMaxIterations ?? Number.POSITIVE_INFINITY;
  return setInterval(
    () => {
      if (left > 0 && performance.now() < deadline && claude.say(freshnessMessage)) left--;
    },
    Math.min(freshnessInterval, LONGEST_TIMER_MS),
  );
}
