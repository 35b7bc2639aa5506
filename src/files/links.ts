import { readlinkSync } from "node:fs";
import { dirname, join, parse, sep } from "node:path";

const MOST_LINKS = 64;
const SEPARATORS = sep === "/" ? /\// : /[\\/]/;

/** Follows every symbolic link in an absolute path, also one whose target does not exist yet. */
export function followLinks(path: string): string {
  let current = parse(path).root;
  const ahead = path.slice(current.length).split(SEPARATORS).reverse();
  for (let links = 0, segment = ahead.pop(); segment !== undefined; segment = ahead.pop()) {
    const next = segment === ".." ? dirname(current) : join(current, segment);
    const target = linkTarget(next);
    if (target === undefined) {
      current = next;
      continue;
    }
    if (++links > MOST_LINKS) throw new Error(`${path} leads through too many symbolic links`);
    const { root } = parse(target);
    if (root !== "") current = root;
    ahead.push(...target.slice(root.length).split(SEPARATORS).reverse());
  }
  return current;
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
