import { MARK_PREFIX, systemTable } from "./process-table.ts";

/** The variable that gives an agent a mark, which everything that it starts can find. */
export function markVariable(mark: string): Record<string, string> {
  return { [MARK_PREFIX + mark]: "1" };
}

/** The marks of this process and its ancestors. An agent that clears its children's environment still has its own. */
export function inheritedMarks(): string[] {
  const names = Object.keys(process.env).filter((name) => name.startsWith(MARK_PREFIX));
  const ancestors = new Set([process.ppid]);
  for (const pid of ancestors) {
    const parent = systemTable.get(pid)?.parent;
    if (parent === undefined) break;
    if (systemTable.isOurUsers(pid)) names.push(...systemTable.marksOf(pid));
    if (parent > 0) ancestors.add(parent);
  }
  return names.map((name) => name.slice(MARK_PREFIX.length));
}
