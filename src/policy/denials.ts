// Which deny rule, if any, a call falls under.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Places, ToolCall } from "../driver/tool-table.ts";
import { lookUp, str } from "../support/json.ts";
import { suspicionsOf } from "./doubts.ts";
import { filesShown } from "./git/shown.ts";
import { isInside, rootsOf } from "./paths.ts";
import { quoted } from "./reading/arguments.ts";
import type { Reading } from "./reading/readings.ts";
import type { Skips } from "./reading/skipped.ts";
import type { Rule } from "./rule.ts";
import type { RuleSet } from "./rule-set.ts";
import { examineShellCall, NOT_UNDERSTOOD, type ShellCall } from "./shell-call.ts";
import { possibleCommands } from "./shell-rules.ts";

export const READ = { tool: "read" };

export interface Denial {
  rule: Rule;
  /** A sentence for the model, where the rule alone does not show what to do otherwise. */
  why?: string | undefined;
}

/** `isSandboxed`: denied files are out of commands' reach anyway, so a command is not denied for a mere doubt. */
export async function denyingRule(
  deny: RuleSet,
  call: ToolCall,
  places: Places,
  isSandboxed: boolean,
): Promise<Denial | undefined> {
  const by = (rule: Rule | undefined, why?: string): Denial | undefined => rule && { rule, why };
  const whole = deny.whole(call);
  if (whole !== undefined || deny.rules.length === 0) return by(whole);
  if (call.tool === "web_fetch") return by(deny.denyingAddress(call, call.input.url ?? ""));
  if (call.tool === "read" || call.tool === "edit") {
    const readings = pathsOf(call, places);
    // A call that names no file could touch any.
    if (readings.length === 0) return by(deny.about(call)[0]);
    const denial = await denyingReadings(deny, call, call.isReader ? asInFormat1(readings) : readings, places);
    if (denial !== undefined || call.tool === "read" || call.isReader) return denial;
    const read = readByEdit(call).map((path) => ({ path }));
    return by((await denyingReadings(deny, READ, read, places))?.rule, "To change or move a file is also to read it.");
  }
  if (call.tool !== "bash") return undefined;

  const text = call.input.command ?? "";
  const shell = examineShellCall(text, { ...places, cwd: call.cwd }, call.isReader);
  const commands = possibleCommands(shell.line);
  const unknown = shell.line.understood
    ? "reins cannot tell from the text of this line which command it runs."
    : NOT_UNDERSTOOD;
  const rule = deny.denyingCommands(call, commands);
  if (rule !== undefined || deny.about(READ).length === 0) return by(rule, commands ? undefined : unknown);
  const readings = [...shell.steps.flatMap((step) => step.readings ?? []), ...(shell.inputs ?? [])];
  if (call.isReader) return denyingReadings(deny, READ, asInFormat1(readings), places);
  if (!isSandboxed)
    return (await denyingReadings(deny, READ, readings, places)) ?? denyingInDoubt(deny, shell, text, places);
  // The gate asks git outside the sandbox, so never in a repository whose settings a command could be writing.
  const isGuarded = ({ git }: Reading): boolean => !git || rootsOf(places).some((root) => isInside(root, git.root));
  return denyingReadings(
    deny,
    READ,
    readings.flatMap((one) => (isGuarded(one) ? one : onDisk(one))),
    places,
  );
}

/** A command of git as a search of its whole work tree. */
function onDisk({ git, ...reading }: Reading): Reading {
  return git?.showsLines ? { ...reading, searches: "contents" } : reading;
}

/** A cassette of format 1 holds no decisions of the rules. When it was recorded, no search left anything out. */
function asInFormat1(readings: readonly Reading[]): Reading[] {
  return readings.map((reading) => {
    const searched = /^(blame|diff|show)$/.test(reading.git?.subcommand ?? "") ? { searches: "contents" as const } : {};
    return { ...onDisk(reading), ...searched, skips: undefined };
  });
}

/** The files that an edit reads: it looks for the old text in them, and some agents show the model what is around it. */
function readByEdit({ edits, input }: ToolCall): string[] {
  const isBlind = (path: string): boolean => {
    const own = edits.filter((edit) => edit.path === path);
    return own.length > 0 && own.every((edit) => edit.kind === "write" || (edit.kind === "delete" && !edit.moves));
  };
  return (input.paths ?? []).filter((path) => !isBlind(path) && existsSync(path));
}

function pathsOf({ input, spec, nativeInput }: ToolCall, places: Places): Reading[] {
  const given = lookUp(nativeInput, spec.skipsIgnoredBut) ?? "";
  const globs = str(given);
  // Claude Code splits the value into several patterns.
  const only = globs ? [globs, ...globs.split(/\s+/).flatMap((one) => (one.includes("{") ? one : one.split(",")))] : [];
  const isWide = globs === undefined || only.some((glob) => glob.startsWith("!"));
  const skips: Skips | undefined =
    spec.skipsIgnoredBut === undefined || isWide ? undefined : { ignored: true, only, except: [] };
  const added = spec.searchesAddedFolders && !lookUp(nativeInput, spec.path) ? (places.addDirs ?? []) : [];
  return [
    ...(input.paths ?? []).map((path) => ({ path, searches: spec.searches, skips })),
    ...added.map((path) => ({ path, searches: spec.searches })),
  ];
}

async function denyingReadings(
  deny: RuleSet,
  tool: { tool: string },
  readings: readonly Reading[],
  places: Places,
): Promise<Denial | undefined> {
  for (const reading of readings) {
    const found = await deny.denyingPath(tool, reading, places);
    if (found?.isBelow)
      return {
        rule: found.rule,
        why: `It could show ${found.path}. Search a narrower folder, or only some kinds of file.`,
      };
    if (found !== undefined) return { rule: found.rule, why: `It names ${found.path}.` };
  }
  for (const { git } of readings) {
    if (git === undefined) continue;
    const files = await filesShown(git, places);
    const [rule] = deny.about(tool);
    if (files === "any") return rule && { rule, why: "An object's id could stand for any file. Write `commit:path`." };
    const found = files
      ? deny.denyingAny(tool, files)
      : await deny.denyingPath(tool, { path: git.root, searches: "contents" }, places);
    if (found !== undefined)
      return { rule: found.rule, why: `It could show ${found.path}. Name the other paths after \`--\`.` };
  }
  return undefined;
}

/** Only patterns count here: a rule for all reading leaves the commands to the rules for the shell. */
async function denyingInDoubt(
  all: RuleSet,
  shell: ShellCall,
  text: string,
  places: Places,
): Promise<Denial | undefined> {
  const deny = all.withPaths;
  const { readings, wildWord, names } = suspicionsOf(shell, text, places);
  const named = await denyingReadings(deny, READ, readings, places);
  if (named !== undefined || (wildWord === undefined && names.length === 0)) return named;
  const existing = await deny.existingMatches("read", rootsOf(places));
  const meant = existing.filter((path) => names.includes(basename(path)));
  const found = deny.denyingAny(READ, wildWord === undefined ? meant : existing);
  return (
    found && {
      rule: found.rule,
      why: `${quoted(wildWord ?? basename(found.path))} could stand for ${found.path}. Write the path out.`,
    }
  );
}
