import { readFileSync, statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { unifiedDiff } from "../driver/kit/diff.ts";
import type { Edit } from "../driver/kit/patch.ts";
import { shellWord } from "../support/shell-word.ts";
import type { ToolCall } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { isInside } from "./paths.ts";
import type { Policy } from "../policy/policy.ts";
import { hostOf } from "../policy/rule.ts";
import { isLiteral, parseShellLine } from "../policy/shell-line.ts";

// A larger file is not read for a preview: the diff then shows the changed text alone.
const MOST_PREVIEW_BYTES = 1024 * 1024;

const WITH_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|bun|deno|cargo|go|make|gradle|mvn|dotnet|pip|uv|poetry|docker|kubectl|gh)$/;

function shown(path: string, cwd: string): string {
  return isInside(path, cwd) ? relative(cwd, path) || "." : resolve(path);
}

/** One line that tells a person what a call would do. */
export function displayName({ tool, nativeTool, input }: ToolCall, cwd: string): string {
  if (tool === "bash") return `Run ${input.command}`;
  if (tool === "web_fetch") return `Fetch ${input.url}`;
  if (tool === "web_search") return `Search the web for ${input.query}`;
  if (tool !== "edit" && tool !== "read") return `Use ${tool}`;
  if (!input.paths?.length) return `Use ${nativeTool}`;
  // Where a link leads is what the person is deciding about.
  const paths = input.paths.map((path) => shown(followLinks(path), cwd));
  return `${tool === "edit" ? "Edit" : "Read"} ${paths.join(", ")}`;
}

/** What an edit call would change, as a unified diff. */
export function previewDiff({ edits }: ToolCall): string | undefined {
  return edits.map(previewEdit).join("") || undefined;
}

function previewEdit(edit: Edit): string {
  const before = currentText(edit.path);
  if (edit.kind !== "replace") return unifiedDiff(edit.path, before, edit.kind === "write" ? edit.content : "");
  const { path, oldText, newText } = edit;
  const unique = oldText !== "" && before.split(oldText).length === 2;
  return unique
    ? unifiedDiff(
        path,
        before,
        before.replace(oldText, () => newText),
      )
    : unifiedDiff(path, oldText, newText);
}

function currentText(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MOST_PREVIEW_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/** The narrowest handy rules that would allow a call. */
export function suggestRules(call: ToolCall, policy: Policy, cwd: string): string[] {
  const { tool, input } = call;
  let patterns: (string | undefined)[] = [];
  if (tool === "web_fetch") patterns = [hostOf(input.url ?? "")];
  if (tool === "bash") patterns = commandPatterns(call, policy);
  if (tool === "edit" || tool === "read") {
    patterns = (input.paths ?? []).map(followLinks).map((path) => {
      const wide = tool === "read" && !call.spec.searches && !isInside(cwd, dirname(path));
      const pattern = shown(wide ? dirname(path) : path, cwd);
      return /[*?{]|^~/.test(pattern) ? undefined : pattern;
    });
  }
  const precise = patterns.length > 0 && !patterns.includes(undefined);
  return precise ? [...new Set(patterns)].map((pattern) => `${tool}(${pattern})`) : [tool];
}

function commandPatterns(call: ToolCall, policy: Policy): (string | undefined)[] {
  const line = parseShellLine(call.input.command ?? "");
  if (!line.understood || line.redirectsIntoFile || line.inputs.length > 0) return [];
  return policy.unreadSteps(call).map(({ command }) => {
    const words = [...command.assignments, ...command.words];
    const start = command.assignments.length;
    // For any other program only this very command is offered: `rm build *` would allow far more than it seems to.
    const hasSubcommand =
      WITH_SUBCOMMANDS.test(words[start]?.value ?? "") && /^[a-z][a-z:-]*$/.test(words[start + 1]?.value ?? "");
    const kept = hasSubcommand ? words.slice(0, start + 2) : words;
    if (!kept.every((word) => isLiteral(word) && !word.value.includes("*"))) return undefined;
    const quoted = kept.map(({ value }) => shellWord(value));
    return quoted.join(" ") + (hasSubcommand ? " *" : "");
  });
}
