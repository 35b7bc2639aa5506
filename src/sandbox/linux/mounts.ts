import { readlinkSync } from "node:fs";
import { statOf, type View } from "../view.ts";

/** What stands in for a file that is hidden or denied. */
export type Blanks = Record<"hidden" | "denied", string>;

/** The arguments with which bubblewrap shows a view. */
export function mountArguments(view: View, blanks: Blanks): string[] {
  const sealed: string[] = [];
  const [root, ...mounts] = view.mounts;
  if (root?.access !== "read") throw new Error("no program can run while reading all of / is denied");
  const placed = mounts.flatMap(({ path, access, source }) => {
    const stats = statOf(path);
    if (stats?.isSymbolicLink()) return ["--symlink", readlinkSync(path), path];
    // What was there a moment ago may be gone.
    if (access === "write" || access === "read")
      return [access === "write" ? "--bind-try" : "--ro-bind-try", source ?? path, path];
    if (stats === undefined) return [];
    if (!stats.isDirectory()) return ["--ro-bind", blanks[access], path];
    // A remount costs as much as a mount. What a command could put in an empty stand-in would end with the command.
    const holdsMore = view.below(path).length > 0;
    if (holdsMore) sealed.push("--remount-ro", path);
    const mode = access === "hidden" ? (holdsMore ? "0755" : "0555") : holdsMore ? "0111" : "0000";
    return ["--perms", mode, "--tmpfs", path];
  });
  return ["--ro-bind", "/", "/", "--dev", "/dev", ...placed, ...sealed];
}
