import type { CommonTool, ToolTable } from "../driver/contract.ts";
import { lookUp } from "../support/json.ts";
import { closest } from "../support/suggest.ts";

/** The names of our rules, which would otherwise match nothing, and so guard nothing. */
const COMMON_NAMES: Readonly<Record<CommonTool, string[]>> = {
  bash: ["Bash"],
  edit: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  read: ["Read", "Grep", "Glob"],
  web_fetch: ["WebFetch"],
  web_search: ["WebSearch"],
  subagent: ["Agent"],
  question: ["AskUserQuestion"],
};
const FORMAT_NAMES = [...Object.values(COMMON_NAMES).flat(), "Task"];
const SUBJECTS: Readonly<Record<string, string[]>> = { SessionStart: ["startup", "resume"], SessionEnd: ["other"] };
const PLAIN = /^[\w|, -]+$/;

const namesIn = (matcher: string): string[] =>
  matcher.split(/[|,]/).flatMap((one) => lookUp(COMMON_NAMES, one.trim()) ?? one.trim());

/** Plain names, apart by `|` or commas, match exactly. Anything else is a regular expression. */
export function compileMatcher(matcher: string): ((subject: string) => boolean) | undefined {
  if (matcher === "" || matcher === "*") return () => true;
  if (PLAIN.test(matcher)) {
    const names = namesIn(matcher);
    return (subject) => names.includes(subject);
  }
  try {
    const pattern = new RegExp(matcher);
    return (subject) => pattern.test(subject);
  } catch {
    return undefined;
  }
}

/** The names under which hooks see an agent's tools. `nativeShapes`: its tools have the format's names already. */
export function namesSeenByHooks(tools: ToolTable, nativeShapes: boolean): string[] {
  return Object.keys(tools).filter((name) => nativeShapes || tools[name]?.tool === undefined);
}

/** What is wrong with a valid matcher of which all or a part can never match. `tools` are the names beyond the format's. */
export function matcherSlip(event: string, matcher: string, tools: readonly string[]): string | undefined {
  const matches = compileMatcher(matcher);
  if (matches === undefined) return undefined;
  const subjects = lookUp(SUBJECTS, event);
  if (subjects) return subjects.some(matches) ? undefined : `never matches: reins gives only ${subjects.join(" or ")}`;
  const known = [...FORMAT_NAMES, ...tools];
  const [rule, tool = ""] = /(?<=^|\|)(\w+)\([^()]*\)(?=$|\|)/.exec(matcher) ?? [];
  if (rule !== undefined && !known.some((name) => compileMatcher(rule)?.(name)) && !tool.startsWith("mcp__"))
    return `holds the rule ${rule}, but is tried only on a tool's name. Match "${tool}", and give the rule as "if"`;

  for (const name of PLAIN.test(matcher) ? namesIn(matcher).filter((one) => one && !known.includes(one)) : []) {
    if (/^mcp__(?!.*__)/.test(name)) return `names a server, and no tool. Write "${name}__.*"`;
    const meant = known.find((one) => one.toLowerCase() === name.toLowerCase()) ?? closest(name, known);
    if (meant !== undefined && !name.startsWith("mcp__"))
      return `holds "${name}", which is no tool. Did you mean "${meant}"?`;
  }
  // The servers' tools are not known yet.
  if (known.some(matches) || /mcp|__/.test(matcher)) return undefined;
  return `matches no tool that reins knows on this agent. Hooks see names such as Bash, Edit, Write and Read`;
}
