import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, parse, sep } from "node:path";

const MOST_LINKS = 64;
const LONGEST_NAME = 255;
const SEPARATORS = sep === "/" ? /\// : /[\\/]/;

/** Follows every symbolic link in an absolute path, also one whose target does not exist yet. */
export function followLinks(path: string): string {
  let current = parse(path).root;
  const ahead = path.slice(current.length).split(SEPARATORS).reverse();
  /** The segments after `current`, from the first that does not exist. No link can be among them. */
  const missing: string[] = [];
  for (let links = 0, segment = ahead.pop(); segment !== undefined; segment = ahead.pop()) {
    if (segment === "" || segment === ".") continue;
    if (segment === "..") current = missing.pop() === undefined ? dirname(current) : current;
    else if (missing.length > 0) missing.push(segment);
    else {
      const next = join(current, segment);
      const kind = kindOf(next, segment);
      if (kind === "missing") missing.push(segment);
      else if (kind === "other") current = next;
      else {
        if (++links > MOST_LINKS) throw new Error(`${path} leads through too many symbolic links`);
        const target = readlinkSync(next);
        const { root } = parse(target);
        if (root !== "") current = root;
        ahead.push(...target.slice(root.length).split(SEPARATORS).reverse());
      }
    }
  }
  return join(current, missing.join(sep));
}

function kindOf(path: string, name: string): "link" | "other" | "missing" {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats === undefined ? "missing" : stats.isSymbolicLink() ? "link" : "other";
  } catch (error) {
    // A program can reach such a file by a shorter way, and it could be a link.
    if ((error as NodeJS.ErrnoException).code === "ENAMETOOLONG" && Buffer.byteLength(name) <= LONGEST_NAME)
      throw new Error("a path lies too deep for its symbolic links to be followed");
    return "missing";
  }
}
