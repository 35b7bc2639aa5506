import type { Checked, Checker } from "./checker.ts";

// The value is asked for in the prompt, since a schema belongs to one turn and most agents fix theirs at launch.

const ONLY_JSON = "Your final message must be that JSON value and nothing else.";

export function outputRequest({ jsonSchema }: Checker): string {
  return `When you have finished, answer with one JSON value that fits this JSON Schema. ${ONLY_JSON}\n\n${JSON.stringify(jsonSchema)}`;
}

export function repairRequest(problems: readonly string[], { jsonSchema }: Checker): string {
  const list = problems.map((problem) => `- ${problem}`).join("\n");
  return `Your answer was not accepted:\n${list}\n\nAnswer again with one JSON value that fits this JSON Schema. ${ONLY_JSON}\n\n${JSON.stringify(jsonSchema)}`;
}

/** Checks the value in a final message. Models add fences and a few words, however they are asked. */
export async function readOutput(message: string, checker: Checker): Promise<Checked> {
  const lines = message.split("\n");
  const fences = lines.flatMap((line, at) => (/^\s*```/.test(line) ? at : []));
  const between = (first: number, last: number): string =>
    first < 0 ? "" : lines.slice(first, Math.max(first, last + 1)).join("\n");
  // Only whole lines count, so that a "[1]" in a sentence is never taken for the answer.
  const candidates = [
    message,
    between((fences.at(-2) ?? -2) + 1, (fences.at(-1) ?? 0) - 1),
    between(
      lines.findIndex((line) => /^[[{]/.test(line)),
      lines.findLastIndex((line) => /[\]}]$/.test(line.trimEnd())),
    ),
  ];
  const meant = candidates.findLast((text) => /^\s*[[{]/.test(text));
  let problem = "It holds no JSON value.";
  for (const text of candidates) {
    try {
      return await checker.check(JSON.parse(text));
    } catch (error) {
      if (text === meant) problem = `It is not valid JSON: ${(error as Error).message}`;
    }
  }
  return { problems: [problem] };
}
