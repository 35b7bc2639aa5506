import { stripVTControlCharacters } from "node:util";
import type { PlanItem } from "../../index.ts";
import type { Output } from "./output.ts";
import { brief } from "./wording.ts";

const MOST_LIVE_LINES = 40;
const MOST_PLAN_ITEMS = 30;
/** No terminal is wider, so the rest of a line is not kept. */
const LONGEST_LINE = 2000;
const MARKS = { pending: ["☐"], in_progress: ["▶", "cyan"], completed: ["☑", "dim"] } as const;

export function planLines(items: readonly PlanItem[], output: Output): string[] {
  const done = items.filter(({ status }) => status === "completed").length;
  const lines = items.slice(0, MOST_PLAN_ITEMS).map(({ text, status }) => {
    const [mark, ...styles] = MARKS[status];
    return output.paint(`  ${mark} ${brief(text, output.width - 12)}`, ...styles);
  });
  const more = items.length > lines.length ? [output.paint(`  … ${items.length - lines.length} more`, "dim")] : [];
  return [output.paint(`Plan: ${done} of ${items.length} done`, "bold"), ...lines, ...more];
}

/** A line as a terminal would leave it: without colours, and with only the last state of a progress bar. */
function settled(line: string): string {
  return stripVTControlCharacters(line.slice(0, LONGEST_LINE)).trimEnd().split("\r").at(-1) ?? "";
}

/** Cuts running commands' output into lines, and remembers which were shown. */
export class Previews {
  readonly #calls = new Map<string, { open: string; shown: string[] }>();

  /** The lines to show now. */
  add({ callId, text }: { callId: string; text: string }): string[] {
    const call = this.#calls.get(callId) ?? { open: "", shown: [] };
    this.#calls.set(callId, call);
    const room = MOST_LIVE_LINES - call.shown.length;
    if (room === 0) return [];
    const whole = (call.open + text).split("\n");
    call.open = whole.pop()?.slice(0, LONGEST_LINE) ?? "";
    const lines = whole.map(settled).filter(Boolean).slice(0, room);
    call.shown.push(...lines);
    return lines.length === room ? [...lines, "… further output is not shown live"] : lines;
  }

  /** The lines of a call's result that have not been shown. It forgets the call. */
  rest(callId: string, lines: readonly string[]): string[] {
    const shown = this.#calls.get(callId)?.shown ?? [];
    this.forget(callId);
    return lines.filter((line) => {
      const at = shown.length === 0 ? -1 : shown.indexOf(settled(line));
      if (at >= 0) shown.splice(at, 1);
      return at < 0 && line.trim() !== "";
    });
  }

  forget(callId: string): void {
    this.#calls.delete(callId);
  }
}
