import { inheritedMarks, markVariable } from "../../process/inherited-marks.ts";

// Codex starts its MCP servers with a cleared environment (seen in 0.177.3), so a plain variable would not reach a
// server that a delegate starts. The count is a mark on the delegate's process, where that server looks for it.
const MARK = "LEVELS_LEFT_";

/** How many levels of delegates may still start below this server. The strictest server above it decides. */
export function levelsLeft(maxDepth: number): number {
  const above = inheritedMarks().flatMap((mark) => (mark.startsWith(MARK) ? Number(mark.slice(MARK.length)) || 0 : []));
  return Math.min(maxDepth, ...above);
}

/** The variable that leaves a delegate this many levels. */
export function leaving(levels: number): Record<string, string> {
  return markVariable(`${MARK}${levels}`);
}
