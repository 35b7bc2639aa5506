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
