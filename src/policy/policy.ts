import { resolve } from "node:path";
import type { PermissionMode, Permissions } from "../core/types.ts";
import type { PolicyView } from "../driver/contract.ts";
import { absolutePath, type Places, type ToolCall, type ToolTable } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { denyingRule, READ } from "./denials.ts";
import { writingWord } from "./doubts.ts";
import { OwnPlaces } from "./own-places.ts";
import { destinations, isInside, isSettings, rootsOf } from "./paths.ts";
import type { Reading } from "./reading/readings.ts";
import { namesTool, type Rule } from "./rule.ts";
import { RuleSet } from "./rule-set.ts";
import { examineShellCall, hazardOf, NOT_UNDERSTOOD, type ShellCall, type Step } from "./shell-call.ts";

/** What the rules and the mode say of a call that no rule denies. */
export type Ruling =
  | { decision: "allow"; by: "rule" | "mode" }
  | { decision: "deny"; by: "mode"; reason: string }
  | { decision: "ask" | "defer" };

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
  /** The real paths of the folders that make up the project, `cwd` first. */
  readonly roots: readonly string[];
  /** Hooks want to see calls, so no tool may run without passing the gate. */
  watched = false;
  /** The real paths of the files that hooks run, which may not exist. They are protected like the agents' settings. */
  readonly protectedFiles: string[] = [];
  /** Commands run in a sandbox that keeps denied files from them, so none is denied for a mere doubt. Its bounds hold the file tools too. */
  sandboxed = false;
  readonly own = new OwnPlaces();
  readonly #tools: ToolTable;
  readonly #places: Places;
  #remembered = NO_RULES;

  constructor(permissions: Permissions, tools: ToolTable, places: Places) {
    this.mode = permissions.mode ?? "ask";
    this.#tools = tools;
    this.#places = places;
    this.roots = rootsOf(places);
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

  get remembered(): string[] {
    return this.#remembered.rules.map(({ text }) => text);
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

  get confinesEdits(): boolean {
    const unlisted = this.only !== undefined && this.only.whole({ tool: "edit" }) === undefined;
    return this.sandboxed || unlisted || this.writePaths !== undefined || this.deniesAll("edit");
  }

  restricts(tool: string): boolean {
    if (this.sandboxed && /^(bash|edit|read|web_fetch)$/.test(tool)) return true;
    const unlisted = this.only !== undefined && this.only.whole({ tool }) === undefined;
    const denied = this.deny.rules.some((rule) => rule.kind === tool || namesTool(rule, tool));
    return denied || unlisted || (tool === "edit" && this.writePaths !== undefined);
  }

  allowsAll(tool: string): boolean {
    if (this.watched || this.restricts(tool)) return false;
    return this.mode === "allow-all" || this.mode === "native" || this.#allowed.whole({ tool }) !== undefined;
  }

  /**
   * The real paths that exist now and that a deny pattern of this kind matches. A folder stands for all that is in it.
   * It is quick after its first call. It rejects if there is too much to look through.
   */
  async deniedPaths(kind: "read" | "edit"): Promise<string[]> {
    return [...new Set((await this.deny.existingMatches(kind, this.roots)).map(followLinks))];
  }

  /** Whether a deny pattern keeps a file from being read, so that no diff may show its lines. */
  hides(path: string): boolean {
    return this.deny.withPaths.denyingAny(READ, [resolve(path), ...destinations(path)]) !== undefined;
  }

  /** Why the rules deny a call, if they do. Nothing overrides this. */
  async denial(call: ToolCall): Promise<string | undefined> {
    const { rule, why } = (await denyingRule(this.deny, call, this.#places, this.sandboxed)) ?? {};
    if (rule !== undefined) return `This call is denied by the rule "${rule.text}".${why ? ` ${why}` : ""}`;
    const { only } = this;
    const listed = ({ path }: Reading): boolean => only?.allowsPath(READ, path) === true;
    // A move puts what a file holds where it may be read.
    const movesOut = call.edits.some(
      (edit) => edit.kind === "delete" && edit.moves && only?.about(READ).length && !listed(edit),
    );
    if (only && (movesOut || !this.#covers(only, call, listed))) {
      const obstacle = only.about(call).length + only.about(READ).length > 0 ? this.#obstacle(only, call, listed) : "";
      return `Only these are allowed: ${only.rules.map(({ text }) => text).join(", ") || "no tools"}.${obstacle}`;
    }
    const { writePaths } = this;
    if (call.tool !== "edit" || writePaths === undefined) return undefined;
    const permitted = everyPath(
      call,
      (path) => writePaths.some((folder) => isInside(path, folder)) || this.own.hold(call, path, "scratch"),
    );
    return permitted ? undefined : `Edits are allowed only in: ${writePaths.join(", ") || "no folder"}.`;
  }

  ruling(call: ToolCall): Ruling {
    const { mode, roots } = this;
    const inRoots = (path: string): boolean => roots.some((root) => isInside(path, root));
    const allowed = this.#allowed;
    const inCwd = ({ path }: Reading): boolean => this.#readsUnasked(call, path);
    const isProtected = (path: string): boolean => isSettings(path, roots) || this.protectedFiles.includes(path);
    const editable = (path: string): boolean => mode === "edit" && inRoots(path) && !isProtected(path);
    const readable = (reading: Reading): boolean => inCwd(reading) || allowed.allowsPath(READ, reading.path);

    if (call.spec.inProcess) return { decision: "allow", by: "rule" };
    const isContained = this.sandboxed && call.tool === "bash" && (mode === "read-only" || mode === "edit");
    if (mode === "allow-all" || isContained) return { decision: "allow", by: "mode" };
    if (mode !== "native") {
      const reads = call.tool === "read" && everyPath(call, (path) => inRoots(path) || this.own.hold(call, path));
      const edits = call.tool === "edit" && everyPath(call, editable) && !call.input.paths?.some(isProtected);
      const notes =
        call.tool === "edit" &&
        everyPath(call, (path) => this.own.hold(call, path, "scratch", mode === "edit" ? "memory" : "scratch"));
      const shellReads = call.tool === "bash" && this.#covers(NO_RULES, call, inCwd);
      if (call.spec.harmless || reads || edits || notes || shellReads) return { decision: "allow", by: "mode" };
    }
    const aboutCall = allowed.about(call).length > 0 || (call.tool === "bash" && allowed.about(READ).length > 0);
    if (aboutCall && this.#covers(allowed, call, readable)) return { decision: "allow", by: "rule" };
    if (mode !== "read-only") return { decision: mode === "native" ? "defer" : "ask" };
    const hint =
      call.tool === "bash" ? `${this.obstacleTo(call)} Plain ls, cat, rg, sed -n and git diff work there.` : "";
    return {
      decision: "deny",
      by: "mode",
      reason: `This session is read-only: it may only read inside ${roots.join(" and ")}.${hint}`,
    };
  }

  /** The commands of a shell call that the mode would not allow as reading. */
  unreadSteps(call: ToolCall): Step[] {
    const shell = this.#shell(call);
    const readable = ({ path }: Reading): boolean => this.#readsUnasked(call, path);
    return shell.steps.filter(
      (step) => this.mode === "native" || this.#stepObstacle(NO_RULES, call, shell, step, readable),
    );
  }

  /** For a shell line that does not run unasked: a space, and a sentence that names the cause. */
  obstacleTo(call: ToolCall): string {
    if (this.mode === "native" || this.mode === "allow-all") return "";
    const allowed = this.#allowed;
    return this.#obstacle(
      allowed,
      call,
      ({ path }) => this.#readsUnasked(call, path) || allowed.allowsPath(READ, path),
    );
  }

  /** A change to read-only takes back what was remembered, and every rule that would contradict it. */
  get #allowed(): RuleSet {
    if (this.mode === "read-only") return new RuleSet(this.allow.rules.filter((rule) => !letsWrite(rule)));
    return new RuleSet([...this.allow.rules, ...this.#remembered.rules]);
  }

  #inCwd(path: string): boolean {
    return destinations(path).every((real) => this.roots.some((root) => isInside(real, root)));
  }

  #shell(call: ToolCall): ShellCall {
    return examineShellCall(call.input.command ?? "", { ...this.#places, cwd: call.cwd }, call.isReader);
  }

  /** Whether a list covers all of a call. A command in a shell line is also covered if it only reads what `readable` accepts. */
  #covers(rules: RuleSet, call: ToolCall, readable: (reading: Reading) => boolean): boolean {
    if (rules.whole(call) !== undefined) return true;
    if (call.tool === "web_fetch") return rules.allowsAddress(call, call.input.url ?? "");
    if (call.tool === "read" || call.tool === "edit") return everyPath(call, (path) => rules.allowsPath(call, path));
    if (call.tool !== "bash") return false;
    // `echo` reads no path, and must not get through a list that covers neither the shell nor reading.
    if (rules === this.only && rules.about(call).length + rules.about(READ).length === 0) return false;
    return this.#obstacle(rules, call, readable) === "";
  }

  /** A space and the first reason why a list does not cover a shell line. Empty if it does, and for other calls. */
  #obstacle(rules: RuleSet, call: ToolCall, readable: (reading: Reading) => boolean): string {
    if (call.tool !== "bash" || rules.whole(call) !== undefined) return "";
    const shell = this.#shell(call);
    const { line, steps, inputs } = shell;
    if (!line.understood) return ` ${NOT_UNDERSTOOD}`;
    if (line.redirectsIntoFile) return " With `>`, it writes into a file.";
    if (steps.length === 0) return " It holds no command.";
    if (inputs === undefined) return " Only the running shell knows which file `<` reads.";
    let obstacle = unreadable(inputs, readable);
    for (const step of steps) obstacle ??= this.#stepObstacle(rules, call, shell, step, readable);
    return obstacle === undefined ? "" : ` ${obstacle}`;
  }

  #stepObstacle(
    rules: RuleSet,
    call: ToolCall,
    shell: ShellCall,
    step: Step,
    readable: (reading: Reading) => boolean,
  ): string | undefined {
    const places = this.#places;
    // A cassette of format 1 predates these checks.
    const hazard = (): string | undefined => (call.isReader ? undefined : hazardOf(step, shell, places));
    if (rules.allowsCommand(call, step.command)) {
      // A tool that takes a working directory must get no further than `cd` would.
      if (!this.#inCwd(call.cwd) && !readable({ path: call.cwd }))
        return unreadable(step.readings ?? [{ path: call.cwd }], readable) ?? hazard();
      if (this.mode !== "read-only" || this.sandboxed || call.isReader) return undefined;
      return writingWord(step, { ...places, cwd: call.cwd }) ?? hazard();
    }
    return step.obstacle ?? unreadable(step.readings ?? [], readable) ?? hazard();
  }

  #readsUnasked(call: ToolCall, path: string): boolean {
    return this.mode !== "native" && (this.#inCwd(path) || this.own.hold(call, path));
  }
}

function unreadable(readings: readonly Reading[], readable: (reading: Reading) => boolean): string | undefined {
  const outside = readings.find((reading) => !reading.implied && !readable(reading));
  return outside && `${outside.path} lies outside what may be read.`;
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
