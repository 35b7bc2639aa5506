/** One thing that happened in a conversation. */
export interface Step {
  kind: "user" | "agent" | "call" | "note";
  /** For a call: its tool's name, a line end, and its input as JSON. */
  text: string;
  messageId?: string;
  /** A call has none while it runs. */
  outcome?: { text: string; isError: boolean };
  isClipped?: true;
}

export const lengthOf = ({ text, outcome }: Step): number => text.length + (outcome?.text.length ?? 0);

/** The start and the end of a text, in about `most` bytes. */
export function clip(text: string, most: number): string {
  if (Buffer.byteLength(text) <= most) return text;
  // A slice of a string would keep the whole in memory.
  const bytes = Buffer.from(text);
  const half = Math.max(0, Math.floor(most / 2) - 20);
  const head = bytes.toString("utf8", 0, half).replace(/\uFFFD$/, "");
  const tail = bytes.toString("utf8", bytes.length - half).replace(/^\uFFFD+/, "");
  return `${head}\n[… shortened here …]\n${tail}`;
}

/** The step with its text, and a call's result, cut to `most` bytes each. */
export function clipped(step: Step, most: number): Step {
  const text = clip(step.text, most);
  const outcome = step.outcome && { ...step.outcome, text: clip(step.outcome.text, most) };
  if (text === step.text && outcome?.text === step.outcome?.text) return step;
  return { ...step, text, ...(outcome && { outcome }), isClipped: true };
}
