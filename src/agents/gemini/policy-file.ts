import { ReinsError } from "../../core/errors.ts";
import type { PolicyView } from "../../core/host.ts";
import { deniedTools } from "../../core/tool-table.ts";
import { TOOLS } from "./tools.ts";
import type { UserSettings } from "./user-settings.ts";

const SHELL = "run_shell_command";
const NOT_PLANNING = ["default", "autoEdit", "yolo"];
// A rule that asks and has no pattern lets commands such as `cat` run unasked (seen in 0.72.0).
const ANY_INPUT = { argsPattern: "." };
const DECISION = /^[ \t]*decision[ \t]*=[ \t]*["'](allow|deny|ask_user)["'].*$/gm;
const HAS_PATTERN = /^[ \t]*(argsPattern|commandPrefix|commandRegex)[ \t]*=[ \t]*(\[|["']+[^"'\s])/m;

/** One rule as TOML, whose strings and lists JSON can spell. */
export function rule(decision: string, priority: number, fields: Record<string, string | string[]>): string {
  const lines = Object.entries({ decision, priority, ...fields }).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}`,
  );
  return `[[rule]]\n${lines.join("\n")}\n`;
}

/** Whether the policy leaves a trusted MCP server's calls nothing to be asked about. */
export function allowsServer(policy: PolicyView, server: string): boolean {
  return policy.allowsAll(`mcp__${server}__*`) && policy.deniedMcpTools.length === 0;
}

/** Whether the policy holds back no call of any tool. */
export function allowsEverything(policy: PolicyView): boolean {
  const names = Object.entries(TOOLS).map(([name, spec]) => spec.tool ?? name);
  return names.every((name) => policy.allowsAll(name)) && allowsServer(policy, "*");
}

/** The user's rules in their own order of priority, with each one that allows turned into one that asks. */
function restate({ path, text }: UserSettings["policyFiles"][number]): string[] {
  const [preamble = "", ...tables] = `\n${text}`.split(/^(?=[ \t]*\[\[)/m);
  const unreadable = new ReinsError(
    "invalid_file",
    `The rules in ${path} cannot be kept in force. Write each as a [[rule]] table with one "decision" line.`,
  );
  if (/^\s*[^\s#]/m.test(preamble)) throw unreadable;
  return tables.flatMap((table) => {
    if (/^\s*\[\[\s*safety_checker\s*\]\]/.test(table)) return [];
    const [decision, ...more] = table.matchAll(DECISION);
    if (decision === undefined || more.length > 0) throw unreadable;
    if (decision[1] === "deny") return `${table}\n`;
    return `${table.replace(DECISION, `decision = "ask_user"${HAS_PATTERN.test(table) ? "" : '\nargsPattern = "."'}`)}\n`;
  });
}

/**
 * The admin policy for a session. With `asks`, it makes every call a permission request. That outranks
 * all of the user's rules, the denying ones too, so those are stated again. Of equal priorities the first wins.
 */
export function policyFile(policy: PolicyView, settings: UserSettings, asks: boolean, offServers: string[]): string {
  const deny = (fields: Record<string, string | string[]>): string => rule("deny", 999, fields);
  const always = [
    // A subagent's calls send no frames, and read_many_files takes patterns that name no one path.
    deny({ toolName: ["invoke_agent", "read_many_files", ...deniedTools(TOOLS, policy)] }),
    ...offServers.map((mcpName) => deny({ toolName: "*", mcpName })),
  ];
  if (!asks) return always.join("\n");
  const { excludedTools, shellPrefixes, policyFiles } = settings;
  const narrowed = [
    rule("ask_user", 0, { toolName: SHELL, commandPrefix: shellPrefixes }),
    rule("deny", 0, { toolName: SHELL }),
  ];
  return [
    ...always,
    ...excludedTools.filter(Boolean).map((toolName) => deny({ toolName })),
    deny({ toolName: "enter_plan_mode" }),
    deny({ toolName: "exit_plan_mode", modes: NOT_PLANNING }),
    deny({ toolName: SHELL, modes: ["plan"] }),
    deny({ toolName: "*", mcpName: "*", modes: ["plan"] }),
    ...policyFiles.flatMap(restate),
    ...(shellPrefixes.length > 0 ? narrowed : []),
    rule("ask_user", 0, { toolName: "*", ...ANY_INPUT }),
  ].join("\n");
}
