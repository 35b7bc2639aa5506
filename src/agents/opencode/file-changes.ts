import type { FileChange, Host } from "../../driver/contract.ts";
import { unifiedDiff, withHeader } from "../../driver/kit/diff.ts";
import { absolutePath, type NativeCall, type Places } from "../../driver/tool-table.ts";
import { textToCompare } from "../../files/read-text.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";

/**
 * The text of the file that a call is about to write or edit. OpenCode gives no diff for a write, and
 * strips the indentation from that of an edit (seen in 1.19.5).
 */
export function textBefore({ nativeTool, nativeInput }: NativeCall, places: Places, host: Host): string | undefined {
  if (nativeTool !== "write" && nativeTool !== "edit") return undefined;
  const path = absolutePath(str(nativeInput.filePath) ?? ".", places);
  // Synchronous, so that no interrupt can come between the gate's approval and its delivery.
  return host.process.observe("text before", () => textToCompare(path));
}

/** What a call that succeeded has changed, from its input and the `metadata` of its result. */
export function changesOf(call: NativeCall, metadata: JsonObject, before: string | undefined): FileChange[] {
  const { nativeTool, nativeInput: input } = call;
  if (nativeTool === "apply_patch") return objects(metadata.files).flatMap(patchedFile);
  if (nativeTool === "write") {
    const path = str(metadata.filepath) ?? str(input.filePath) ?? "";
    const old = metadata.exists ? before : "";
    const diff = old === undefined ? undefined : unifiedDiff(path, old, str(input.content) ?? "");
    return [{ path, change: metadata.exists ? "edited" : "created", diff }];
  }
  if (nativeTool !== "edit") return [];
  const path = str(obj(metadata.filediff).file) ?? str(input.filePath) ?? "";
  const [oldText = "", newText = ""] = [str(input.oldString), str(input.newString)];
  if (oldText === "") {
    return [
      { path, change: before === undefined ? "created" : "edited", diff: unifiedDiff(path, before ?? "", newText) },
    ];
  }
  // OpenCode also accepts a near match, and then only its own diff tells what it replaced.
  const diff = before?.includes(oldText)
    ? unifiedDiff(path, before, before.split(oldText).join(newText))
    : withHeader(path, str(metadata.diff) ?? "");
  return [{ path, change: "edited", diff }];
}

function patchedFile(file: JsonObject): FileChange[] {
  const [path = "", patch = "", movedTo] = [str(file.filePath), str(file.patch), str(file.movePath)];
  if (movedTo !== undefined) {
    return [
      { path, change: "deleted" },
      { path: movedTo, change: "created", diff: withHeader(movedTo, patch) },
    ];
  }
  const change = file.type === "add" ? "created" : file.type === "delete" ? "deleted" : "edited";
  return [{ path, change, diff: withHeader(path, patch) }];
}
