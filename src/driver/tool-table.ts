import { isAbsolute, resolve, sep } from "node:path";
import type { ToolInput } from "../core/types.ts";
import { type JsonObject, lookUp, objects, str } from "../support/json.ts";
import type { PolicyView } from "./host.ts";
import { type Edit, parsePatch } from "./kit/patch.ts";

export const COMMON_TOOLS = ["bash", "edit", "read", "web_search", "web_fetch", "subagent", "question"] as const;

export type CommonTool = (typeof COMMON_TOOLS)[number];

/** The common tool that a name spells, in any case and with any separators. */
export function commonToolNamed(name: string): CommonTool | undefined {
  const folded = name.toLowerCase().replace(/[_-]/g, "");
  return COMMON_TOOLS.find((tool) => tool.replace("_", "") === folded);
}

/** What one native tool is. The string fields name the keys of its input that hold each thing. */
export interface ToolSpec {
  /** Its common name. Without one, the native name is used. */
  tool?: CommonTool;
  /** It has no effect outside the conversation, so it needs no approval. */
  harmless?: true;
  /** It reaches files or runs programs in a way that a sandbox cannot hold, so a sandbox denies it. */
  unconfined?: true;
  /** Its searches leave out .git. */
  skipsGit?: true;
  /** It is one of the caller's own, and so is allowed by being passed. */
  inProcess?: true;
  /** A read that goes through whole folders, and shows either only names or contents too. */
  searches?: "names" | "contents";
  /** The search leaves out what git ignores, but for the files that the pattern under this key names. */
  skipsIgnoredBut?: string;
  /** Without a path, the search covers the added folders too. */
  searchesAddedFolders?: true;
  command?: string;
  /** The directory that a command runs in. */
  cwd?: string;
  /** One path or a list of them. A search without one covers the working directory. */
  path?: string;
  /** A file pattern, which can lead out of `path`. */
  glob?: string;
  url?: string;
  query?: string;
  /** The whole new text of a file. */
  content?: string;
  oldText?: string;
  newText?: string;
  /** A list of objects that each hold `oldText` and `newText`. */
  edits?: string;
  /** A patch in OpenAI's `apply_patch` format. */
  patch?: string;
}

/** An agent's built-in tools, by native name. */
export type ToolTable = Readonly<Record<string, ToolSpec>>;

/** The rows of a table for tools of one kind. `names` has spaces between them. */
export function alike(spec: ToolSpec, names: string): ToolTable {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, spec]));
}

export const harmless = (names: string): ToolTable => alike({ harmless: true }, names);

/** A tool call in common terms: all that the gate needs to know. */
export interface ToolCall {
  callId: string;
  parentCallId?: string | undefined;
  tool: string;
  nativeTool: string;
  /** The native input with the common keys laid over it. */
  input: ToolInput;
  nativeInput: JsonObject;
  spec: ToolSpec;
  /** Where its relative paths start. */
  cwd: string;
  edits: Edit[];
  /** Narrows the commands that count as reading, for an old cassette. */
  isReader?(words: readonly string[]): boolean;
}

/** A call as the agent names it. */
export interface NativeCall {
  callId: string;
  parentCallId?: string | undefined;
  nativeTool: string;
  nativeInput: JsonObject;
  /** For a tool that is not in the table, when its common name differs: `mcp__<server>__<tool>`. */
  tool?: string | undefined;
  /** For a tool that is not in the table, when the agent says what kind it is. */
  spec?: ToolSpec | undefined;
  /** Where the agent resolves this call's relative paths, when that is not the session's directory. */
  cwd?: string | undefined;
}

/** The directories that give a relative path and `~` their meaning. */
export interface Places {
  cwd: string;
  home: string;
  /** More folders that count as `cwd` does. */
  addDirs?: readonly string[];
  /** The variables of the agent, which its commands inherit. */
  env?: Readonly<Record<string, string>>;
}

/** Makes a path absolute. `..` is kept, because after a symbolic link only the disk knows where it leads. */
export function absolutePath(path: string, { cwd, home }: Places): string {
  const expanded = /^~(?:$|\/)/.test(path) ? home + path.slice(1) : path;
  if (!expanded.split(/[\\/]/).includes("..") && !cwd.includes("..")) return resolve(cwd, expanded);
  return isAbsolute(expanded) ? expanded : cwd + sep + expanded;
}

/** Translates a native call into common terms. */
export function describeCall(table: ToolTable, native: NativeCall, places: Places): ToolCall {
  const { callId, parentCallId, nativeTool, nativeInput } = native;
  const spec = native.spec ?? lookUp(table, nativeTool) ?? {};
  const text = (key: string | undefined, from = nativeInput): string | undefined => str(lookUp(from, key));
  const cwd = absolutePath(text(spec.cwd) ?? ".", { ...places, cwd: native.cwd ?? places.cwd });
  const absolute = (path: string): string => absolutePath(path, { ...places, cwd });

  const named = [lookUp(nativeInput, spec.path)].flat().flatMap((path) => str(path) ?? []);
  const paths = (named.length === 0 && spec.searches ? ["."] : named).map(absolute);
  const glob = text(spec.glob);
  if (glob !== undefined) paths.push(...globRoots(glob, { ...places, cwd: paths[0] ?? cwd }));

  const edits = parsePatch(text(spec.patch) ?? "").map((edit) => ({ ...edit, path: absolute(edit.path) }));
  const [path] = paths;
  const content = text(spec.content);
  if (path !== undefined && content !== undefined) edits.push({ kind: "write", path, content });
  for (const part of [nativeInput, ...objects(lookUp(nativeInput, spec.edits))]) {
    const [oldText, newText] = [text(spec.oldText, part), text(spec.newText, part)];
    if (path !== undefined && newText !== undefined)
      edits.push({ kind: "replace", path, oldText: oldText ?? "", newText });
  }

  // The common keys are always set, so that the model cannot supply them itself.
  const input: ToolInput = { ...nativeInput };
  if (spec.tool === "bash") input.command = text(spec.command) ?? "";
  if (spec.tool === "web_fetch") input.url = text(spec.url) ?? "";
  if (spec.tool === "web_search") input.query = text(spec.query) ?? "";
  if (spec.tool === "edit" || spec.tool === "read") input.paths = [...new Set([...paths, ...edits.map((e) => e.path)])];
  const tool = spec.tool ?? native.tool ?? nativeTool;
  return { callId, parentCallId, tool, nativeTool, input, nativeInput, spec, cwd, edits };
}

/** Where a pattern that leaves its folder starts. One that may climb after a wildcard could be anywhere. */
function globRoots(glob: string, places: Places): string[] {
  const wildcard = glob.search(/[*?[{]/);
  const fixed = wildcard < 0 ? glob : glob.slice(0, glob.lastIndexOf("/", wildcard) + 1);
  if (/\.\.|[{,][/~]/.test(glob.slice(fixed.length))) return [sep];
  return fixed === "" ? [] : [absolutePath(fixed, places)];
}

/** The call with some keys of its input changed. A changed common key is carried to the native key behind it. */
export function rewriteCall(call: ToolCall, changes: ToolInput, places: Places): ToolCall {
  const { spec } = call;
  const nativeInput: JsonObject = { ...call.nativeInput };
  const nativeKeys = { command: spec.command, url: spec.url, query: spec.query };
  for (const [key, value] of Object.entries(changes)) {
    if (JSON.stringify(value) === JSON.stringify(call.input[key])) continue;
    if (key === "paths" && call.input.paths !== undefined) {
      const [path, ...more] = changes.paths ?? [];
      if (spec.path === undefined || path === undefined || more.length > 0) {
        throw new Error(`the paths of ${call.nativeTool} cannot be changed in that way`);
      }
      nativeInput[spec.path] = Array.isArray(nativeInput[spec.path]) ? [path] : path;
    } else {
      nativeInput[lookUp(nativeKeys, key) ?? key] = value;
    }
  }
  const cwd = spec.cwd === undefined ? call.cwd : places.cwd;
  return describeCall({}, { ...call, nativeInput, cwd }, places);
}

/** The built-in tools that the policy denies outright, by native name. */
export function deniedTools(table: ToolTable, policy: Pick<PolicyView, "deniesAll">): string[] {
  return Object.entries(table).flatMap(([name, { tool = name }]) => (policy.deniesAll(tool, name) ? name : []));
}
