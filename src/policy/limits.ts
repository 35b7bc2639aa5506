import type { Capabilities, PermissionMode } from "../core/types.ts";
import type { ToolTable } from "../driver/contract.ts";
import { lookUp } from "../support/json.ts";
import type { Words } from "../support/problems.ts";
import { say } from "../support/problems.ts";
import { isOnlyReader } from "./doubts.ts";
import type { Policy } from "./policy.ts";
import type { RuleSet } from "./rule-set.ts";

/** Where a valid policy does less than it seems to. Each is a sentence for a `warning`. */
export function policyCaveats(policy: Policy, tools: ToolTable, agent: string): Words[] {
  const caveats: Words[] = readOnlyCaveats(policy);
  const restricted = ["edit", "read"].filter((tool) => policy.restricts(tool));
  const shellIsFree = policy.mode === "allow-all" || policy.mode === "native" || policy.allow.whole({ tool: "bash" });
  const shellIsListed = policy.only === undefined || policy.only.whole({ tool: "bash" });
  const what = restricted.join(" and ");
  const mayEscape =
    restricted.length > 0 && !policy.deniesAll("bash") && !policy.sandboxed && policy.mode !== "read-only";
  const open = openRules(shellIsListed || !shellIsFree ? policy.allow : policy.only);
  if (mayEscape && shellIsFree && shellIsListed) {
    caveats.push(
      say`The policy restricts ${what}, but allows all of bash, and a shell can read and write any file. Deny bash, allow only some commands, or set {sandbox}.`,
    );
  } else if (mayEscape && open !== "" && (policy.deny.withPaths.rules.length > 0 || policy.writePaths !== undefined)) {
    caveats.push(
      say`The policy restricts ${what}, but allows ${open}, and such a command can read and write any file. To hold it to the same paths, set {sandbox}.`,
    );
  }
  for (const { text, pattern } of policy.deny.withPaths.rules) {
    if (/^!|\$\{?[A-Z]/.test(pattern ?? ""))
      caveats.push(
        `The rule "${text}" is matched literally: patterns do not support variables or "!". Write ~ for the home folder.`,
      );
  }
  for (const { text, tool, kind } of [...policy.deny.rules, ...policy.allow.rules, ...(policy.only?.rules ?? [])]) {
    if (kind !== undefined || lookUp(tools, tool) || /^mcp__|\*/.test(tool)) continue;
    caveats.push(
      `The rule "${text}" names no built-in tool of ${agent} that reins knows. It applies only to a tool of exactly that name.`,
    );
  }
  return caveats;
}

/** Where the allow rules take the mode read-only's guarantee away. */
export function readOnlyCaveats({ mode, allow, sandboxed }: Policy): Words[] {
  const open = mode === "read-only" && !sandboxed ? openRules(allow) : "";
  if (open === "") return [];
  return [
    say`Under read-only, reins cannot tell what ${open} would write or run, so the checkout may change. To prevent changes, set {sandbox}.`,
  ];
}

/** The patterns for commands beyond the reading list, as a message lists them. */
function openRules(rules: RuleSet | undefined): string {
  const open = rules?.rules.filter(({ command }) => command && !isOnlyReader(command.words)) ?? [];
  return open.map(({ text }) => `"${text}"`).join(", ");
}

/** Why the agent cannot enforce the policy, if it cannot. */
export function unenforceable(
  policy: Policy,
  { gate }: Capabilities,
  mode: PermissionMode = policy.mode,
): Words | undefined {
  if (gate.supported) return undefined;
  const lists = policy.deny.rules.length > 0 || policy.only !== undefined || policy.writePaths !== undefined;
  if (lists) return say`{deny}, {only} and {writePaths} cannot be enforced. ${gate.reason}`;
  if (mode === "allow-all" || mode === "native") return undefined;
  return `The mode ${mode} cannot be enforced. ${gate.reason} Use the mode native or allow-all.`;
}
