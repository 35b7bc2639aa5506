import type { PolicyView } from "../driver/host.ts";
import type { PermissionMode, Permissions } from "../core/permissions.ts";
import { absolutePath, type Places, type ToolCall, type ToolTable } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { destinations, isInside, isSettings } from "../gate/paths.ts";
import type { Reading } from "../gate/reading.ts";
import { namesTool, type Rule } from "./rule.ts";
import { RuleSet } from "./rule-set.ts";
import { examineShellCall, type ShellCall } from "../gate/shell-call.ts";
import { possibleCommands } from "./shell-rules.ts";

/** What the rules and the mode say of a call that no rule denies. */
export type Ruling =
  | { decision: "allow"; by: "rule" | "mode" }
  | { decision: "deny"; by: "mode"; reason: string }
  | { decision: "ask" | "defer" };

const READ = { tool: "read" };
const NO_RULES = new RuleSet([]);

/** A session's rules and mode. It decides from the call and the disk alone, and asks no one. */
export class Policy implements PolicyView {
  mode: PermissionMode;
  /** What is wrong with the rules. A policy with problems must not be used. */
  readonly problems: string[] = [];
  readonly deny: RuleSet;
  readonly allow: RuleSet;
  readonly only: RuleSet | undefined;
  readonly writePaths: readonly string[] | undefined;
  /** Hooks want to see calls, so no tool may run without passing the gate. */
  watched = false;
  readonly #tools: ToolTable;
  readonly #places: Places;
  #remembered = NO_RULES;

  constructor(permissions: Permissions, tools: ToolTable, places: Places) {
    this.mode = permissions.mode ?? "ask";
    this.#tools = tools;
    this.#places = places;
    const context = { tools, places, problems: this.problems };
    this.deny = RuleSet.compile(permissions.deny ?? [], "deny", context);
    this.allow = RuleSet.compile(permissions.allow ?? [], "allow", context);
    this.only = permissions.only && RuleSet.compile(permissions.only, "allow", context);
    this.writePaths = permissions.writePaths?.map((path) => followLinks(absolutePath(path, places)));
    for (const rule of this.mode === "read-only" ? this.allow.rules.filter(letsWrite) : []) {
      this.problems.push(
        `Allowing "${rule.text}" contradicts the mode read-only. Remove the rule, or use the mode ask.`,
      );
    }
  }

  /** Allows more rules for the rest of the session. Throws, and keeps none, if one is not valid. */
  remember(texts: readonly string[]): void {
    const problems: string[] = [];
    const { rules } = RuleSet.compile(texts, "allow", { tools: this.#tools, places: this.#places, problems });
    if (problems.length > 0) throw new Error(problems.join(" "));
    this.#remembered = new RuleSet([...this.#remembered.rules, ...rules]);
  }

  deniesAll(tool: string, nativeTool?: string): boolean {
    return this.deny.whole({ tool, nativeTool }) !== undefined || this.only?.about({ tool, nativeTool }).length === 0;
  }

  get deniesShell(): boolean {
    return this.deny.whole({ tool: "bash" }) !== undefined || (this.deniesAll("bash") && this.deniesAll("read"));
  }

  get deniedMcpTools(): string[] {
    return this.deny.rules.map(({ tool }) => tool).filter((tool) => tool.startsWith("mcp__"));
  }

  restricts(tool: string): boolean {
    const unlisted = this.only !== undefined && this.only.whole({ tool }) === undefined;
    const denied = this.deny.rules.some((rule) => rule.kind === tool || namesTool(rule, tool));
    return denied || unlisted || (tool === "edit" && this.writePaths !== undefined);
  }

  allowsAll(tool: string): boolean {
    if (this.watched || this.restricts(tool)) return false;
    return this.mode === "allow-all" || this.mode === "native" || this.#allowed.whole({ tool }) !== undefined;
  }

  /** Why the rules deny a call, if they do. Nothing overrides this. */
  async denial(call: ToolCall): Promise<string | undefined> {
    const rule = await this.#denyingRule(call);
    if (rule !== undefined) return `This call is denied by the rule "${rule}".`;
    if (this.only && !this.#covers(this.only, call, ({ path }) => this.only?.allowsPath(READ, path) === true)) {
      return `Only these are allowed: ${this.only.rules.map(({ text }) => text).join(", ") || "no tools"}.`;
    }
    const { writePaths } = this;
    if (call.tool !== "edit" || writePaths === undefined) return undefined;
    const permitted = everyPath(call, (path) => writePaths.some((folder) => isInside(path, folder)));
    return permitted ? undefined : `Edits are allowed only in: ${writePaths.join(", ") || "no folder"}.`;
  }

  ruling(call: ToolCall): Ruling {
    const { mode } = this;
    const { cwd } = this.#places;
    const allowed = this.#allowed;
    const inCwd = ({ path }: Reading): boolean => mode !== "native" && this.#inCwd(path);
    const editable = (path: string): boolean => mode === "edit" && isInside(path, cwd) && !isSettings(path, cwd);
    const readable = (reading: Reading): boolean => inCwd(reading) || allowed.allowsPath(READ, reading.path);

    if (call.spec.inProcess) return { decision: "allow", by: "rule" };
    if (mode === "allow-all") return { decision: "allow", by: "mode" };
    if (mode !== "native") {
      const reads = call.tool === "read" && everyPath(call, (path) => isInside(path, cwd));
      const edits =
        call.tool === "edit" && everyPath(call, editable) && !call.input.paths?.some((path) => isSettings(path, cwd));
      const shellReads = call.tool === "bash" && this.#covers(NO_RULES, call, inCwd);
      if (call.spec.harmless || reads || edits || shellReads) return { decision: "allow", by: "mode" };
    }
    const aboutCall = allowed.about(call).length > 0 || (call.tool === "bash" && allowed.about(READ).length > 0);
    if (aboutCall && this.#covers(allowed, call, readable)) return { decision: "allow", by: "rule" };
    if (mode !== "read-only") return { decision: mode === "native" ? "defer" : "ask" };
    const hint = call.tool === "bash" ? " Plain ls, cat, rg, sed -n and git diff work there." : "";
    return {
      decision: "deny",
      by: "mode",
      reason: `This session is read-only: it may only read inside ${cwd}.${hint}`,
    };
  }

  /** The commands of a shell call that the mode would not allow as reading. */
  unreadSteps(call: ToolCall): ShellCall["steps"] {
    const inCwd = ({ path, implied }: Reading): boolean => implied || this.#inCwd(path);
    return this.#shell(call).steps.filter(({ readings }) => this.mode === "native" || !readings?.every(inCwd));
  }

  /** A change to read-only takes back what was remembered, and every rule that would contradict it. */
  get #allowed(): RuleSet {
    if (this.mode === "read-only") return new RuleSet(this.allow.rules.filter((rule) => !letsWrite(rule)));
    return new RuleSet([...this.allow.rules, ...this.#remembered.rules]);
  }

  #inCwd(path: string): boolean {
    return destinations(path).every((real) => isInside(real, this.#places.cwd));
  }

  #shell(call: ToolCall): ShellCall {
    return examineShellCall(call.input.command ?? "", { ...this.#places, cwd: call.cwd });
  }

  async #denyingRule(call: ToolCall): Promise<string | undefined> {
    const { deny } = this;
    const whole = deny.whole(call);
    if (whole !== undefined || deny.rules.length === 0) return whole?.text;
    if (call.tool === "web_fetch") return deny.denyingAddress(call, call.input.url ?? "")?.text;

    let readings: Reading[] = [];
    if (call.tool === "bash") {
      const { line, steps, inputs = [] } = this.#shell(call);
      const rule = deny.denyingCommands(call, possibleCommands(line));
      if (rule !== undefined) return rule.text;
      readings = [...steps.flatMap((step) => step.readings ?? []), ...inputs];
    } else if (call.tool === "read" || call.tool === "edit") {
      readings = (call.input.paths ?? []).map((path) => ({ path, searches: call.spec.searches }));
      // A call that names no file could touch any.
      if (readings.length === 0) return deny.about(call)[0]?.text;
    }
    for (const reading of readings) {
      const rule = await deny.denyingPath(call.tool === "bash" ? READ : call, reading);
      if (rule !== undefined) return rule.text;
    }
    return undefined;
  }

  /** Whether a list covers all of a call. A command in a shell line is also covered if it only reads what `readable` accepts. */
  #covers(rules: RuleSet, call: ToolCall, readable: (reading: Reading) => boolean): boolean {
    if (rules.whole(call) !== undefined) return true;
    if (call.tool === "web_fetch") return rules.allowsAddress(call, call.input.url ?? "");
    if (call.tool === "read" || call.tool === "edit") return everyPath(call, (path) => rules.allowsPath(call, path));
    if (call.tool !== "bash") return false;
    const { line, steps, inputs } = this.#shell(call);
    const mayRead = (readings: Reading[] | undefined): boolean =>
      readings?.every((reading) => reading.implied || readable(reading)) ?? false;
    if (!line.understood || line.redirectsIntoFile || steps.length === 0 || !mayRead(inputs)) return false;
    // `echo` reads no path, and must not get through a list that covers neither the shell nor reading.
    if (rules === this.only && rules.about(call).length + rules.about(READ).length === 0) return false;
    // A tool that takes a working directory must get no further than `cd` would.
    const atHand = this.#inCwd(call.cwd) || readable({ path: call.cwd });
    return steps.every(({ command, readings }) => (atHand && rules.allowsCommand(call, command)) || mayRead(readings));
  }
}

export function letsWrite(rule: Rule): boolean {
  const wholeShell = rule.pattern === undefined && (rule.kind === "bash" || namesTool(rule, "bash"));
  return wholeShell || rule.kind === "edit" || namesTool(rule, "edit");
}

/** Whether a call names at least one path, and every place that its paths lead to passes the test. */
function everyPath(call: ToolCall, test: (path: string) => boolean): boolean {
  const paths = call.input.paths ?? [];
  return paths.length > 0 && paths.flatMap(destinations).every(test);
}
