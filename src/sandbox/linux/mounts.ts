import { readlinkSync } from "node:fs";
import { statOf, type View } from "../view.ts";

/** What stands in for a file that is hidden or denied. */
export type Blanks = Record<"hidden" | "denied", string>;

/** How bubblewrap builds a view. */
export interface Blueprint {
  args: string[];
  /** Where there must then be a mount. */
  points: string[];
  /** Differs when the view does, or when one of its files has been replaced. */
  key: string;
}

/** Places a view in the folder `top`. */
export function blueprintOf(view: View, top: string, blanks: Blanks): Blueprint {
  const [root, ...mounts] = view.mounts;
  if (root?.access !== "read") throw new Error("no program can run while reading all of / is denied");
  const args = ["--ro-bind", "/", top, "--dev", `${top}/dev`, "--tmpfs", `${top}/dev/shm`];
  const [points, sealed, inodes] = [[top], [`${top}/dev`], [0]];
  for (const { path, access, source = path } of mounts) {
    const [stats, point] = [statOf(path), top + path];
    // What was there a moment ago may be gone.
    if (stats === undefined) continue;
    inodes.push(stats.ino);
    if (stats.isSymbolicLink()) {
      args.push("--symlink", readlinkSync(path), point);
      continue;
    }
    points.push(point);
    if (access === "write" || access === "read") args.push(access === "write" ? "--bind" : "--ro-bind", source, point);
    else if (!stats.isDirectory()) args.push("--ro-bind", blanks[access], point);
    else {
      const mode = access === "hidden" ? "0755" : view.below(path).length > 0 ? "0111" : "0000";
      args.push("--perms", mode, "--tmpfs", point);
      sealed.push(point);
    }
  }
  args.push(...sealed.flatMap((point) => ["--remount-ro", point]));
  return { args, points, key: [...args, ...inodes].join("\0") };
}

/** The first of `points` that a table in the format of /proc/PID/mountinfo lacks. */
export function missingIn(table: string, points: readonly string[]): string | undefined {
  // A file system that ignores case may spell a name in its own way.
  const spelt = (path = ""): string =>
    path.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))).toLowerCase();
  const mounted = new Set(table.split("\n").map((line) => spelt(line.split(" ")[4])));
  return points.find((point) => !mounted.has(point.toLowerCase()));
}
