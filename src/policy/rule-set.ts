import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Places, ToolCall, ToolTable } from "../driver/contract.ts";
import { MatchIndex } from "./match-index.ts";
import { compilePathPattern, type PathPattern } from "./path-pattern.ts";
import { destinations, isInside } from "./paths.ts";
import type { Reading } from "./reading/readings.ts";
import { firstShown } from "./reading/skipped.ts";
import { hostOf, namesTool, parseHostPattern, parseRule, type Rule, wildcard } from "./rule.ts";
import type { ShellCommand, ShellWord } from "./shell-line.ts";
import { allowsCommand, type CommandPattern, mayMatchCommand, parseCommandPattern } from "./shell-rules.ts";

interface CompiledRule extends Rule {
  command?: CommandPattern;
  path?: PathPattern;
  host?: string;
}

interface DeniedPath {
  rule: Rule;
  path: string;
  /** It lies below the folder that the call names. */
  isBelow?: true;
}

type Tool = Pick<ToolCall, "tool"> & { nativeTool?: string | undefined };

/** One list of rules. In doubt, an allowing list matches less and a denying list more. */
export class RuleSet {
  readonly rules: readonly CompiledRule[];
  /** By the rules that each looks for. */
  readonly #indexes: Map<string, MatchIndex>;

  constructor(rules: readonly CompiledRule[], indexes = new Map<string, MatchIndex>()) {
    this.#indexes = indexes;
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
      if (rule.kind !== "web_fetch") return { ...rule, path: compilePathPattern(rule.pattern, sense, context.places) };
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
      rules.some((rule) => rule.path?.matches(real) ?? rule.pattern === undefined),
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

  /** The rule that denies a path, or for a search of contents, a file below it that the search could show. */
  async denyingPath(tool: Tool, { path, searches, skips }: Reading, places: Places): Promise<DeniedPath | undefined> {
    const rules = this.about(tool);
    if (rules.length === 0) return undefined;
    const folders = destinations(path);
    const direct = this.denyingAny(tool, [resolve(path), ...folders]);
    if (direct !== undefined || searches !== "contents") return direct;
    for (const folder of folders) {
      const inside = firstShown(await this.#index(rules).below(folder), folder, skips, places);
      const found = inside === undefined ? undefined : this.denyingAny(tool, [inside]);
      if (found !== undefined) return { ...found, isBelow: true };
    }
    return undefined;
  }

  /** The first of some resolved paths that a rule denies. */
  denyingAny(tool: Tool, paths: readonly string[]): DeniedPath | undefined {
    const rules = this.about(tool);
    for (const path of paths) {
      const rule = rules.find((one) => one.path?.matches(path) ?? true);
      if (rule !== undefined) return { rule, path };
    }
    return undefined;
  }

  /** The rules that have a path as their pattern. */
  get withPaths(): RuleSet {
    return new RuleSet(
      this.rules.filter(({ path }) => path),
      this.#indexes,
    );
  }

  /** What exists and matches a pattern of that kind: below `roots`, and wherever a pattern starts. */
  async existingMatches(kind: "read" | "edit", roots: readonly string[]): Promise<string[]> {
    const rules = this.rules.filter((rule) => rule.kind === kind && rule.path);
    const found = new Set<string>();
    const search = async (start: string, among: readonly CompiledRule[]): Promise<void> => {
      const isMatch = among.some(({ path }) => path?.matches(start));
      const matches = isMatch ? [start] : await this.#index(among).below(start);
      for (const path of matches) if (existsSync(path)) found.add(path);
    };
    for (const root of roots) await search(root, rules);
    for (const rule of rules) {
      for (const base of rule.path?.bases ?? [])
        if (!roots.some((root) => isInside(base, root))) await search(base, [rule]);
    }
    return [...found];
  }

  #index(rules: readonly CompiledRule[]): MatchIndex {
    const key = rules.map(({ text }) => text).join("\0");
    const index = this.#indexes.get(key) ?? new MatchIndex(rules.flatMap(({ path }) => path ?? []));
    this.#indexes.set(key, index);
    return index;
  }

  /** A denied host takes its subdomains with it, and an address with no clear host is denied too. */
  denyingAddress(tool: Tool, address: string): Rule | undefined {
    const host = hostOf(address);
    return this.about(tool).find(
      (rule) => rule.host && (host === undefined || wildcard(rule.host, host) || wildcard(`*.${rule.host}`, host)),
    );
  }
}
