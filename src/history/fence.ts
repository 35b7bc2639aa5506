import type { TranscriptTurn } from "../core/transcript.ts";
import type { AgentEvent, PlanItem } from "../core/types.ts";
import { parseObject } from "../support/json.ts";

// Blocks that reins has written stay in the agents' stores, so `unfold` must go on reading every form of them.

export type Tag = "history" | "notice" | "user" | "agent" | "call" | "result" | "error" | "note" | "plan" | "files";

/** The tags of reins, and those that the agents and their hooks speak with. */
const RESERVED = /^(reins-|system-reminder|hook-context)/i;

const reference = (character: string): string => `&#${character.codePointAt(0)};`;

/** Text that can neither open nor close a block, however its tags are spaced or spelt. Other markup stays readable. */
export function escaped(text: string): string {
  return text.replace(/&(?=#\d+;)/g, reference).replace(/([<＜﹤])([^<＜﹤]*)/g, (all, bracket, rest: string) => {
    const name = rest.replace(/[\s\p{Cf}/／\\]+/gu, "").slice(0, 20);
    return RESERVED.test(name.normalize("NFKC")) ? reference(bracket) + rest : all;
  });
}

/** A block in which no agent finds an `@file` to read or a `` !`command` `` to run. */
export function inert(block: string): string {
  return block.replace(/[@`]/g, reference);
}

function unescaped(text: string): string {
  return text.replace(/&#(38|60|64|96|65308|65124);/g, (_all, code) => String.fromCodePoint(Number(code)));
}

/** `inner` must be escaped already, or consist of blocks. */
export function around(tag: Tag, inner: string): string {
  return `<reins-${tag}>\n${inner}\n</reins-${tag}>`;
}

export const fenced = (tag: Tag, text: string): string => around(tag, escaped(text));

/** The blocks with one of these tags, and the text between them. */
function split(text: string, tags: string): { blocks: [Tag, string][]; rest: string[] } {
  const [blocks, rest] = [[] as [Tag, string][], [] as string[]];
  const opening = new RegExp(`^<reins-(${tags})>\n`, "gm");
  let from = 0;
  for (let found = opening.exec(text); found !== null; found = opening.exec(text)) {
    const closing = `\n</reins-${found[1]}>`;
    const end = text.indexOf(closing, opening.lastIndex);
    if (end < 0) break;
    blocks.push([found[1] as Tag, text.slice(opening.lastIndex, end)]);
    rest.push(text.slice(from, found.index));
    from = opening.lastIndex = end + closing.length;
  }
  return { blocks, rest: [...rest, text.slice(from)] };
}

function planItem(line: string): PlanItem[] {
  const [, status, text = ""] = /^(pending|in_progress|completed): (.*)$/s.exec(line) ?? [];
  return status === undefined ? [] : [{ text, status: status as PlanItem["status"] }];
}

function turnsIn(history: string): TranscriptTurn[] {
  const turns: TranscriptTurn[] = [];
  let call = { callId: "", tool: "", nativeTool: "" };
  for (const [index, [tag, inner]] of split(history, "user|agent|call|result|error|plan|files").blocks.entries()) {
    const [text, id] = [unescaped(inner), `earlier-${index}`];
    if (tag === "user" || turns.length === 0) turns.push({ prompt: tag === "user" ? text : "", events: [] });
    const add = (event: AgentEvent): unknown => turns.at(-1)?.events.push(event);
    if (tag === "agent") add({ type: "text", text, messageId: id });
    else if (tag === "plan") add({ type: "plan", items: text.split("\n").flatMap(planItem) });
    else if (tag === "result" || tag === "error")
      add({ type: "tool_result", ...call, output: text, isError: tag === "error" });
    else if (tag === "files")
      for (const path of text.split("\n")) add({ type: "file_changed", callId: id, path, change: "edited" });
    else if (tag === "call") {
      const [tool = "", ...lines] = text.split("\n");
      call = { callId: id, tool, nativeTool: tool };
      // Input that was shortened is no longer JSON.
      add({ type: "tool_call", ...call, input: parseObject(lines.join("\n")) ?? { shortened: lines.join("\n") } });
    }
  }
  return turns;
}

/** A stored prompt without the blocks that reins put into it, and the turns that those handed over. */
export function unfold(text: string): { prompt: string; earlier: TranscriptTurn[] } {
  const { blocks, rest } = split(text, "history|notice");
  if (blocks.length === 0) return { prompt: text, earlier: [] };
  const pieces = rest.map((piece) => piece.replace(/^\n\n?/, "").replace(/\n\n?$/, ""));
  return {
    prompt: pieces.filter((piece) => piece !== "").join("\n\n"),
    earlier: blocks.flatMap(([tag, inner]) => (tag === "history" ? turnsIn(inner) : [])),
  };
}
