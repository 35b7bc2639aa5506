import type { ToolTable } from "../driver/contract.ts";
import { COMMON_TOOLS, type CommonTool, commonToolNamed } from "../driver/tool-table.ts";
import { lookUp } from "../support/json.ts";
import { closest } from "../support/suggest.ts";

export interface Rule {
  /** As the caller wrote it. */
  text: string;
  /** A common or native name, which may hold `*`. */
  tool: string;
  /** The common tool that the name stands for or belongs to. */
  kind: CommonTool | undefined;
  pattern: string | undefined;
}

/** Whether `text` fits a pattern in which `*` stands for anything. It never backtracks. */
export function wildcard(pattern: string, text: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

// Names that people bring from one agent to another. On an agent with no such tool they mean the
// common one, so that a deny list cannot turn into nothing when the agent is swapped.
const BORROWED: Readonly<Record<string, CommonTool>> = {
  write: "edit",
  multiedit: "edit",
  notebookedit: "edit",
  applypatch: "edit",
  grep: "read",
  glob: "read",
  shell: "bash",
  task: "subagent",
  agent: "subagent",
  askuserquestion: "question",
};

const WITH_PATTERNS: readonly (CommonTool | undefined)[] = ["bash", "edit", "read", "web_fetch"];

/** Reads a rule, or returns a sentence that says what is wrong with it. */
export function parseRule(text: string, tools: ToolTable): Rule | string {
  const [, name, inside] = /^\s*([\w*.:/-]+)\s*(?:\((.*)\))?\s*$/s.exec(text) ?? [];
  if (name === undefined) {
    return `"${text}" is not a rule. Write one tool, such as bash, or a tool with a pattern, such as bash(git diff *).`;
  }
  const folded = name.toLowerCase().replace(/[_-]/g, "");
  const native = lookUp(tools, name);
  const common = commonToolNamed(name) ?? (native ? undefined : lookUp(BORROWED, folded));
  const meant = common || native || name.includes("*") ? undefined : closest(name, COMMON_TOOLS);
  if (meant !== undefined) return `"${text}" names no tool. Did you mean "${meant}"?`;

  const kind = common ?? native?.tool;
  const pattern = inside?.trim();
  if (pattern === "") return `"${text}" has an empty pattern. Write ${name} alone for every call.`;
  if (pattern !== undefined && !WITH_PATTERNS.includes(kind)) {
    return `"${text}" has a pattern, which only bash, edit, read and web_fetch take.`;
  }
  // `mcp__docs` is every tool of that server.
  const tool = common ?? (/^mcp__(?!.*(__|\*))/.test(name) ? `${name}__*` : name);
  const coversAll = pattern === "*" && (kind === "bash" || kind === "web_fetch");
  return { text, tool, kind, pattern: coversAll ? undefined : pattern };
}

/** Whether a rule is about this tool, whatever its pattern says. */
export function namesTool(rule: Pick<Rule, "tool">, tool: string, nativeTool?: string): boolean {
  // Agents differ in which characters of an MCP name they replace, so `my-server` and `my_server` are one name.
  const fold = (name: string): string => (name.startsWith("mcp__") ? name.replace(/[^\w*]/g, "_") : name);
  return wildcard(fold(rule.tool), fold(tool)) || (nativeTool !== undefined && wildcard(rule.tool, nativeTool));
}

/** The rules, and the own name of each in-process tool that one of them names the MCP way, so that it holds on every agent. */
export function withOwnNames(texts: readonly string[], mcpNames: ReadonlyMap<string, string>): string[] {
  const rules = texts.map((text) => parseRule(text, {})).filter((rule) => typeof rule !== "string");
  const named = [...mcpNames].filter(([, mcpName]) =>
    rules.some((rule) => rule.tool.startsWith("mcp__") && namesTool(rule, mcpName)),
  );
  return [...texts, ...named.map(([name]) => name)];
}

/** The host of a web address in its one canonical spelling. */
export function hostOf(address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { protocol, hostname } = new URL(address);
  return /^https?:$/.test(protocol) ? hostname.replace(/\.$/, "") : undefined;
}

/** The host that a `web_fetch(…)` pattern names, or nothing if it holds more than a host. */
export function parseHostPattern(pattern: string): string | undefined {
  const host = pattern.replace(/^domain:/, "");
  return /^([^\s/:@?#\\]+|\[[\da-f:]+\])$/i.test(host) ? hostOf(`http://${host}`) : undefined;
}
