import type { Capabilities } from "../core/capabilities.ts";
import { lookUp } from "../support/json.ts";
import type { ToolTable } from "../driver/tool-table.ts";
import type { Policy } from "../policy/policy.ts";

/** Where a valid policy does less than it seems to. Each is a sentence for a `warning`. */
export function policyCaveats(policy: Policy, tools: ToolTable, agent: string): string[] {
  const caveats: string[] = [];
  const restricted = ["edit", "read"].filter((tool) => policy.restricts(tool));
  const shellIsFree = policy.mode === "allow-all" || policy.mode === "native" || policy.allow.whole({ tool: "bash" });
  const shellIsListed = policy.only === undefined || policy.only.whole({ tool: "bash" });
  if (restricted.length > 0 && shellIsFree && shellIsListed && !policy.deniesAll("bash")) {
    caveats.push(
      `The policy restricts ${restricted.join(" and ")}, but bash is free, and a shell can read and write any file. Deny bash, or allow only some commands.`,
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

/** Why the agent cannot enforce the policy, if it cannot. */
export function unenforceable(policy: Policy, { gate }: Capabilities): string | undefined {
  if (gate.supported) return undefined;
  const lists = policy.deny.rules.length > 0 || policy.only !== undefined || policy.writePaths !== undefined;
  if (lists) return `"deny", "only" and "writePaths" cannot be enforced. ${gate.reason}`;
  if (policy.mode === "allow-all" || policy.mode === "native") return undefined;
  return `The mode ${policy.mode} cannot be enforced. ${gate.reason} Use the mode native or allow-all.`;
}
