import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** What Claude Code sets for the hooks and servers of the plugin to which a file belongs. */
export function pluginVariables(file: string): { CLAUDE_PLUGIN_ROOT: string } {
  const folder = dirname(resolve(file));
  for (let above = folder; above !== dirname(above); above = dirname(above)) {
    if (existsSync(join(above, ".claude-plugin", "plugin.json"))) return { CLAUDE_PLUGIN_ROOT: above };
  }
  // The manifest is optional.
  return { CLAUDE_PLUGIN_ROOT: basename(folder) === "hooks" ? dirname(folder) : folder };
}
