import { dirname } from "node:path";
import type { ToolCall } from "../driver/contract.ts";
import { followLinks } from "../files/links.ts";
import { shellWord } from "../support/shell-word.ts";
import { shown } from "./describe.ts";
import { isInside } from "./paths.ts";
import type { Policy } from "./policy.ts";
import { hostOf } from "./rule.ts";
import { isLiteral, parseShellLine } from "./shell-line.ts";

const WITH_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|bun|deno|cargo|go|make|gradle|mvn|dotnet|pip|uv|poetry|docker|kubectl|gh)$/;
/** After these, the next word chooses what runs. */
const RUNS_ANYTHING = /^(run|run-script|exec|x|dlx|eval|tool|task|config|submodule|bisect|rebase|compose|api)$/;

/** The narrowest handy rules that would allow a call. None where only a rule for the whole tool would. */
export function suggestRules(call: ToolCall, policy: Policy, cwd: string): string[] {
  const { tool, input } = call;
  let patterns: (string | undefined)[];
  if (tool === "web_fetch") patterns = [hostOf(input.url ?? "")];
  else if (tool === "bash") patterns = commandPatterns(call, policy);
  else if (tool !== "edit" && tool !== "read") return [tool];
  // Such a tool never names a file, so its own name is the narrow rule.
  else if (call.spec.path === undefined && call.spec.patch === undefined) return [call.nativeTool];
  else {
    patterns = (input.paths ?? []).map(followLinks).map((path) => {
      const wide = tool === "read" && !call.spec.searches && !isInside(cwd, dirname(path));
      const pattern = shown(wide ? dirname(path) : path, cwd);
      return /[*?{]|^~/.test(pattern) ? undefined : pattern;
    });
  }
  return patterns.includes(undefined) ? [] : [...new Set(patterns)].map((pattern) => `${tool}(${pattern})`);
}

/** Whether an agent's own suggestion covers every call of a tool that takes patterns. */
export const isWholeTool = (rule: string): boolean => /^(bash|edit|read|web_fetch)(\(\*+\))?$/.test(rule);

function commandPatterns(call: ToolCall, policy: Policy): (string | undefined)[] {
  const line = parseShellLine(call.input.command ?? "");
  if (!line.understood || line.redirectsIntoFile || line.inputs.length > 0) return [];
  return policy.unreadSteps(call).map(({ command }) => {
    const words = [...command.assignments, ...command.words];
    const [program = "", subcommand = ""] = command.words.map(({ value }) => value);
    // For any other program only this very command is offered: `rm build *` would allow far more than it seems to.
    const isOpen =
      WITH_SUBCOMMANDS.test(program) && /^[a-z][a-z:-]*$/.test(subcommand) && !RUNS_ANYTHING.test(subcommand);
    const kept = isOpen ? words.slice(0, command.assignments.length + 2) : words;
    if (!kept.every((word) => isLiteral(word) && !word.value.includes("*"))) return undefined;
    return kept.map(({ value }) => shellWord(value)).join(" ") + (isOpen ? " *" : "");
  });
}
