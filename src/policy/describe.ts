import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { ToolCall } from "../driver/contract.ts";
import { unifiedDiff } from "../driver/kit/diff.ts";
import type { Edit } from "../driver/kit/patch.ts";
import { followLinks } from "../files/links.ts";
import { isInside } from "./paths.ts";
import type { Policy } from "./policy.ts";

// A larger file is not read for a preview: the diff then shows the changed text alone.
const MOST_PREVIEW_BYTES = 1024 * 1024;

/** A path as a person would write it. */
export function shown(path: string, cwd: string): string {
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

/** What an edit call would change, as a unified diff. It holds no line of a file that may not be read. */
export function previewDiff({ edits }: ToolCall, policy: Policy): string | undefined {
  return (
    edits.map((edit) => previewEdit(edit, policy.hides(edit.path) ? "" : currentText(edit.path))).join("") || undefined
  );
}

function previewEdit(edit: Edit, before: string): string {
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
