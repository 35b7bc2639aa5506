import { existsSync, readFileSync, statSync } from "node:fs";
import { unifiedDiff, withHeader } from "../../core/diff.ts";
import type { FileChange } from "../../core/host.ts";
import { type JsonObject, obj, str } from "../../core/json.ts";
import type { NativeCall } from "../../core/tool-table.ts";

const LARGEST_COMPARED_BYTES = 4 * 2 ** 20;

/** Works out file changes. `write` tells nothing of what it replaced, so the file is read before the call runs. */
export class Changes {
  readonly #expected = new Map<string, FileChange>();

  expect({ callId, nativeTool, nativeInput }: NativeCall): void {
    const path = str(nativeInput.path) ?? "";
    if (nativeTool === "edit") this.#expected.set(callId, { path, change: "edited" });
    if (nativeTool !== "write") return;
    const exists = existsSync(path);
    const before = exists ? textIn(path) : "";
    const diff = before === undefined ? undefined : unifiedDiff(path, before, str(nativeInput.content) ?? "");
    this.#expected.set(callId, { path, change: exists ? "edited" : "created", diff });
  }

  take(callId: string, result: JsonObject): FileChange[] {
    const change = this.#expected.get(callId);
    this.#expected.delete(callId);
    if (change === undefined) return [];
    const patch = str(obj(result.details).patch);
    return [patch === undefined ? change : { ...change, diff: withHeader(change.path, patch) }];
  }
}

function textIn(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_COMPARED_BYTES ? readFileSync(path, "utf8") : undefined;
  } catch {
    // A file can be writable and not readable. Its change then has no diff.
    return undefined;
  }
}
