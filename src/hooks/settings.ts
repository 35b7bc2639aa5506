import * as z from "zod";
import { problemsError } from "../core/errors.ts";
import type { HookSettings } from "../core/options/hooks.ts";
import { isObject, type JsonObject, lookUp, obj, strings } from "../support/json.ts";
import type { CommonTool } from "../core/permissions.ts";
import { name, plainText, problemsWith, strictObject } from "../support/schema.ts";
import { closest } from "../support/suggest.ts";
import { readJsonFile } from "../files/read-json.ts";
import type { Point } from "./hook.ts";

/** The events of Claude Code's format that reins runs. */
export const EVENTS: Readonly<Record<string, Point>> = {
  SessionStart: "sessionStart",
  UserPromptSubmit: "prompt",
  PreToolUse: "beforeTool",
  PostToolUse: "afterTool",
  PostToolUseFailure: "afterTool",
  Stop: "turnEnd",
  SessionEnd: "sessionEnd",
};

// Claude Code adds keys to a handler often, so unknown ones are a warning and not an error.
const handlerShape = {
  type: name,
  command: name.optional(),
  args: z.array(plainText).optional(),
  url: name.optional(),
  headers: z.record(z.string(), z.string()).optional(),
  allowedEnvVars: z.array(z.string()).optional(),
  timeout: z.number().positive().optional(),
  async: z.boolean().optional(),
  once: z.boolean().optional(),
  if: name.optional(),
  shell: z.string().optional(),
  statusMessage: z.unknown().optional(),
  onFailure: z.unknown().optional(),
};
const handlerSchema = z
  .looseObject(handlerShape)
  .refine(({ type, command }) => type !== "command" || command !== undefined, 'needs a "command".')
  .refine(
    ({ type, url = "" }) => type !== "http" || (/^https?:\/\//.test(url) && URL.canParse(url)),
    'needs a "url" that begins with http:// or https://.',
  );
const groupsSchema = z.array(
  strictObject({
    matcher: z.string().nullish(),
    hooks: z.array(handlerSchema),
    description: z.unknown().optional(),
    id: z.unknown().optional(),
  }),
);

/** One handler from the settings, ready to run. */
export interface Handler extends z.infer<z.ZodObject<typeof handlerShape>> {
  event: string;
  label: string;
  matches(subject: string): boolean;
  /** The `env` of its settings. */
  env: Record<string, string>;
}

export interface LoadedSettings {
  handlers: Handler[];
  /** Names everything in the settings that will not take effect. */
  warnings: string[];
}

/** Reads hooks in Claude Code's format. Throws with every problem: `invalid_file` for a path, else `invalid_options`. */
export function loadHookSettings(source: HookSettings): LoadedSettings {
  const origin = typeof source === "string" ? source : "hookSettings";
  const settings = typeof source === "string" ? readJsonFile(source) : source;
  const loaded: LoadedSettings = { handlers: [], warnings: [] };
  const problems = isObject(settings)
    ? readSettings(settings, origin, loaded)
    : ['must hold an object with a "hooks" table.'];
  if (problems.length === 0) return loaded;
  throw problemsError(
    typeof source === "string" ? "invalid_file" : "invalid_options",
    problems.map((problem) => `${origin}: ${problem}`),
  );
}

function readSettings(settings: JsonObject, origin: string, { handlers, warnings }: LoadedSettings): string[] {
  const warn = (text: string): void => void warnings.push(`${origin}: ${text}`);
  const table = settings.hooks ?? Object.fromEntries(Object.entries(settings).filter(([key]) => /^[A-Z]/.test(key)));
  if (!isObject(table)) return ["hooks: must be an object whose keys are events, such as PreToolUse."];
  if (Object.keys(table).length === 0) {
    const slip = Object.keys(settings).find(
      (key) => key !== "hooks" && closest(key, ["hooks", ...Object.keys(EVENTS)]),
    );
    if (slip !== undefined)
      return [`"${slip}" is not a known key. Did you mean "${closest(slip, ["hooks", ...Object.keys(EVENTS)])}"?`];
    warn("there are no hooks in it.");
  }
  if (["allow", "ask", "deny"].some((list) => strings(obj(settings.permissions)[list]).length > 0)) {
    warn("only its hooks are used, and not its permissions. Give those as rules of the policy.");
  }
  if (settings.disableAllHooks === true) {
    warn("disableAllHooks is set, so none of its hooks runs.");
    return [];
  }

  const env = Object.fromEntries(Object.entries(obj(settings.env)).map(([key, value]) => [key, String(value)]));
  return Object.entries(table).flatMap(([event, groups]) => {
    if (lookUp(EVENTS, event) === undefined) {
      const meant = event === "Setup" ? undefined : closest(event, Object.keys(EVENTS));
      if (meant !== undefined) return [`"${event}" is not an event. Did you mean "${meant}"?`];
      warn(`the ${event} hooks do not run. reins runs ${Object.keys(EVENTS).join(", ")}.`);
      return [];
    }
    const problems = problemsWith(groupsSchema, groups, [event]);
    for (const [at, { matcher, hooks }] of (problems.length > 0 ? [] : groupsSchema.parse(groups)).entries()) {
      // These two events have nothing to match.
      const matches = compileMatcher(/^(Stop|UserPromptSubmit)$/.test(event) ? "" : (matcher ?? ""));
      for (const [index, handler] of hooks.entries()) {
        const place = `${event}[${at}].hooks[${index}]`;
        const obstacle = matches
          ? obstacleTo(handler)
          : `its matcher ${JSON.stringify(matcher)} is not a valid regular expression`;
        if (matches && obstacle === undefined)
          handlers.push({ ...handler, event, matches, env, label: `${place} in ${origin}` });
        else warn(`${place} does not run, because ${obstacle}.`);
        const unknown = Object.keys(handler).filter((key) => !Object.hasOwn(handlerShape, key));
        if (obstacle === undefined && unknown.length > 0)
          warn(`${place} has keys that reins does not use: ${unknown.join(", ")}.`);
      }
    }
    return problems;
  });
}

function obstacleTo({ type, shell = "bash" }: { type: string; shell?: string | undefined }): string | undefined {
  if (type !== "command" && type !== "http") return `its type is "${type}", and reins runs only command and http hooks`;
  return shell === "bash" ? undefined : `it needs the shell "${shell}"`;
}

/** The names of our rules, which would otherwise match nothing, and so guard nothing. */
const COMMON_NAMES: Readonly<Record<CommonTool, string[]>> = {
  bash: ["Bash"],
  edit: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  read: ["Read", "Grep", "Glob"],
  web_fetch: ["WebFetch"],
  web_search: ["WebSearch"],
  subagent: ["Agent"],
  question: ["AskUserQuestion"],
};

/** Plain names, apart by `|` or commas, match exactly. Anything else is a regular expression. */
function compileMatcher(matcher: string): ((subject: string) => boolean) | undefined {
  if (matcher === "" || matcher === "*") return () => true;
  if (/^[\w|, -]+$/.test(matcher)) {
    const names = matcher.split(/[|,]/).flatMap((one) => lookUp(COMMON_NAMES, one.trim()) ?? one.trim());
    return (subject) => names.includes(subject);
  }
  try {
    const pattern = new RegExp(matcher);
    return (subject) => pattern.test(subject);
  } catch {
    return undefined;
  }
}
