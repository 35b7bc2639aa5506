import { existsSync } from "node:fs";
import type { FileChange, Host, NativeCall } from "../../driver/contract.ts";
import { unifiedDiff, withHeader } from "../../driver/kit/diff.ts";
import { textToCompare } from "../../files/read-text.ts";
import { type JsonObject, obj, str } from "../../support/json.ts";

/** Works out file changes. `write` tells nothing of what it replaced, so the file is read before the call runs. */
export class Changes {
  readonly #expected = new Map<string, FileChange>();

  expect({ callId, nativeTool, nativeInput }: NativeCall, host: Host): void {
    const path = str(nativeInput.path) ?? "";
    if (nativeTool === "edit") this.#expected.set(callId, { path, change: "edited" });
    if (nativeTool !== "write") return;
    const { exists, text } = host.process.observe("file before", () => ({
      exists: existsSync(path),
      text: textToCompare(path),
    }));
    const before = exists ? text : "";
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
