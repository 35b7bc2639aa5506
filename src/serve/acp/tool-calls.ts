import { parsePatch } from "diff/lib/patch/parse.js";
import type { ToolInput } from "../../index.ts";
import { type JsonObject, lookUp, strings } from "../../support/json.ts";
import { titleOf } from "../kit/news.ts";
import { fenced } from "./requests.ts";

const KINDS = { bash: "execute", edit: "edit", read: "read", web_fetch: "fetch", web_search: "search" };

/** The fields that say what a call is. */
export function describeCall(call: { callId: string; tool: string; input: ToolInput }, cwd: string): JsonObject {
  return {
    toolCallId: call.callId,
    title: titleOf(call, cwd),
    kind: lookUp(KINDS, call.tool) ?? "other",
    locations: strings(call.input.paths).map((path) => ({ path })),
    rawInput: call.input,
  };
}

/** Clients read text as Markdown, which a tool's output is not. */
export function outputContent(text: string): JsonObject[] {
  return text.trim() === "" ? [] : [{ type: "content", content: { type: "text", text: fenced(text) } }];
}

/** The protocol has an old and a new text in place of a unified diff. Each hunk becomes one such pair. */
export function diffContent(diff: string | undefined, file?: { path: string; change: string }): JsonObject[] {
  if (diff === undefined) return [];
  try {
    return parsePatch(diff).flatMap(({ newFileName, hunks }) =>
      hunks.map(({ lines, oldLines, oldStart }) => ({
        type: "diff",
        path: file?.path ?? newFileName ?? "",
        oldText: (file ? file.change === "created" : oldLines === 0 && oldStart <= 1) ? null : side(lines, "-"),
        newText: side(lines, "+"),
      })),
    );
  } catch {
    // An agent's own diff may miscount its lines.
    return outputContent(diff);
  }
}

function side(lines: readonly string[], sign: string): string {
  const text = (line: string, at: number): string => line.slice(1) + (lines[at + 1]?.startsWith("\\") ? "" : "\n");
  return lines.map((line, at) => ([sign, " ", undefined].includes(line[0]) ? text(line, at) : "")).join("");
}
