/** Takes the exit code of the command that ran. */
export type Finish = (exitCode: Promise<number>) => Promise<void>;

export const EXIT_CODES = `
Exit codes:
  0  completed            3    completed, but a call needed approval and nobody was there
  1  failed               75   try again later
  2  nothing was started  124  timed out    130  interrupted`;

export function examples(lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [
    /too many arguments for '(ask|chat|stream|send|events|run)'/,
    'Put the prompt in quotes, as in: reins ask "Why does it fail?"',
  ],
  [
    /too many arguments for '(status|report|list|push|clean)'/,
    "It shows the latest batch. For another, give its folder with --state.",
  ],
  [
    /unknown (option '(-p|--print)'|command '(exec|run)')/,
    'To run one prompt and print the answer, use: reins ask "PROMPT"',
  ],
  [
    /unknown option '(--yolo|-y|--full-auto|--allow-all(-tools)?|--dangerously-[\w-]+)'/,
    "To run without approvals, use --mode allow-all. Add --sandbox to contain the commands, as in: reins ask --mode allow-all --sandbox PROMPT",
  ],
  [
    /unknown option '--output-format/,
    "For JSON, use reins ask --json. For a stream of events, use reins stream --json.",
  ],
  [
    /unknown option '--(dis)?allowed-?[Tt]ools/,
    "Give each rule with --allow or --deny, as in: --allow 'bash(npm test *)'",
  ],
  [/unknown option '(-c|--continue|--resume|-a|--agent)'/, "That flag needs a command before it, as in: reins chat -c"],
  [/too many arguments for 'batch'/, 'Give one jobs file, and the prompt in quotes: --prompt "Move {package} to ESM"'],
  [/unknown command '[^']* /, 'A prompt needs a command before it, as in: reins ask "Why does it fail?"'],
];

/** A line to add to an error of the argument parser, for the usual slips. */
export function adviceOn(error: string): string {
  const [, advice] = ADVICE.find(([slip]) => slip.test(error)) ?? [];
  return advice === undefined ? "" : `${advice}\n`;
}
