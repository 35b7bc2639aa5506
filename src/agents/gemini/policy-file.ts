import { parse, stringify, TomlError } from "smol-toml";
import { ReinsError } from "../../core/errors.ts";
import type { PolicyView } from "../../driver/contract.ts";
import { deniedTools } from "../../driver/tool-table.ts";
import { type JsonObject, objects } from "../../support/json.ts";
import { TOOLS } from "./tools.ts";
import type { UserSettings } from "./user-settings.ts";

const SHELL = "run_shell_command";
const NOT_PLANNING = ["default", "autoEdit", "yolo"];
// A rule that asks and has no pattern lets commands such as `cat` run unasked (seen in 0.72.0).
const ANY_INPUT = { argsPattern: "." };

/** One rule as TOML. */
export function rule(decision: string, priority: number, fields: Record<string, string | string[]>): string {
  return stringify({ rule: [{ decision, priority, ...fields }] });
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
  let rules: JsonObject[];
  try {
    rules = objects(parse(text).rule);
  } catch (error) {
    const line = error instanceof TomlError ? `:${error.line}` : "";
    throw new ReinsError(
      "invalid_file",
      `${path}${line} is not valid TOML, so its rules cannot be kept in force. Fix the file.`,
    );
  }
  return rules.map((one) => {
    const asks = one.decision === "allow" || one.decision === "ask_user";
    const hasPattern = one.argsPattern || one.commandPrefix || one.commandRegex;
    return stringify({ rule: [asks ? { ...one, decision: "ask_user", ...(!hasPattern && ANY_INPUT) } : one] });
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
