import { resolve } from "node:path";
import type { Places, ToolCall, ToolTable } from "../driver/tool-table.ts";
import { destinations, findBelow, pathMatcher } from "../gate/paths.ts";
import type { Reading } from "../gate/reading.ts";
import { hostOf, namesTool, parseHostPattern, parseRule, type Rule, wildcard } from "./rule.ts";
import type { ShellCommand, ShellWord } from "./shell-line.ts";
import { allowsCommand, type CommandPattern, mayMatchCommand, parseCommandPattern } from "./shell-rules.ts";

interface CompiledRule extends Rule {
  command?: CommandPattern;
  matchesPath?: (path: string) => boolean;
  host?: string;
}

type Tool = Pick<ToolCall, "tool"> & { nativeTool?: string | undefined };

/** One list of rules. In doubt, an allowing list matches less and a denying list more. */
export class RuleSet {
  readonly rules: readonly CompiledRule[];

  constructor(rules: readonly CompiledRule[]) {
    this.rules = rules;
  }

  /** Compiles a list. Each rule that is not valid is left out, and described in `problems`. */
  static compile(
    texts: readonly string[],
    sense: "allow" | "deny",
    context: { tools: ToolTable; places: Places; problems: string[] },
  ): RuleSet {
    const compiled = texts.map((text): CompiledRule | string => {
      const rule = parseRule(text, context.tools);
      if (typeof rule === "string" || rule.pattern === undefined) return rule;
      if (rule.kind === "bash") {
        const command = parseCommandPattern(rule.pattern);
        return command ? { ...rule, command } : `"${text}" must hold one plain command. Write a rule for each.`;
      }
      if (rule.kind !== "web_fetch") return { ...rule, matchesPath: pathMatcher(rule.pattern, sense, context.places) };
      const host = parseHostPattern(rule.pattern);
      return host ? { ...rule, host } : `"${text}" must hold only a host, such as example.com or *.example.com.`;
    });
    context.problems.push(...compiled.filter((rule) => typeof rule === "string"));
    return new RuleSet(compiled.filter((rule) => typeof rule !== "string"));
  }

  /** The rules about a tool, with or without patterns. */
  about({ tool, nativeTool }: Tool): CompiledRule[] {
    return this.rules.filter((rule) => namesTool(rule, tool, nativeTool));
  }

  /** A rule that covers every call of a tool. */
  whole(tool: Tool): Rule | undefined {
    return this.about(tool).find((rule) => rule.pattern === undefined);
  }

  allowsCommand(tool: Tool, command: ShellCommand): boolean {
    return this.about(tool).some((rule) => rule.command && allowsCommand(rule.command, command));
  }

  allowsPath(tool: Tool, path: string): boolean {
    const rules = this.about(tool);
    return destinations(path).every((real) =>
      rules.some((rule) => rule.matchesPath?.(real) ?? rule.pattern === undefined),
    );
  }

  allowsAddress(tool: Tool, address: string): boolean {
    const host = hostOf(address);
    return host !== undefined && this.about(tool).some((rule) => rule.host && wildcard(rule.host, host));
  }

  /** `commands` is absent for a line that was not understood, which any pattern denies. */
  denyingCommands(tool: Tool, commands: ShellWord[][] | undefined): Rule | undefined {
    return this.about(tool).find(
      ({ command }) => command && (commands?.some((one) => mayMatchCommand(command, one)) ?? true),
    );
  }

  /** The rule that denies a path, or for a search of contents, any file below it. */
  async denyingPath(tool: Tool, { path, searches }: Reading): Promise<Rule | undefined> {
    const rules = this.about(tool);
    if (rules.length === 0) return undefined;
    const denying = (candidate: string): Rule | undefined =>
      rules.find((rule) => rule.matchesPath?.(candidate) ?? true);
    const places = destinations(path);
    const direct = [resolve(path), ...places].map(denying).find(Boolean);
    if (direct !== undefined || searches !== "contents") return direct;
    for (const folder of places) {
      const inside = await findBelow(folder, (candidate) => denying(candidate) !== undefined);
      if (inside !== undefined) return denying(inside);
    }
    return undefined;
  }

  /** A denied host takes its subdomains with it, and an address with no clear host is denied too. */
  denyingAddress(tool: Tool, address: string): Rule | undefined {
    const host = hostOf(address);
    return this.about(tool).find(
      (rule) => rule.host && (host === undefined || wildcard(rule.host, host) || wildcard(`*.${rule.host}`, host)),
    );
  }
}
