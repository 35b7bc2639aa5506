import * as z from "zod";
import type { HookSettings } from "../core/types.ts";
import { pluginVariables } from "../files/plugin.ts";
import { readJsonFile } from "../files/read-json.ts";
import { isObject, type JsonObject, lookUp, obj, strings } from "../support/json.ts";
import { problemsError } from "../support/problems.ts";
import { name, plainText, problemsWith, strictObject } from "../support/schema.ts";
import { closest } from "../support/suggest.ts";
import type { Point } from "./hook.ts";
import { compileMatcher, matcherSlip } from "./matchers.ts";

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

/**
 * Reads hooks in Claude Code's format. `tools` are the names beyond the format's that a matcher could meet.
 * Throws with every problem: `invalid_file` for a path, else `invalid_options`.
 */
export function loadHookSettings(
  source: HookSettings,
  key = "hookSettings",
  tools: readonly string[] = [],
): LoadedSettings {
  const origin = typeof source === "string" ? source : key;
  const settings = typeof source === "string" ? readJsonFile(source) : source;
  const loaded: LoadedSettings = { handlers: [], warnings: [] };
  const problems = isObject(settings)
    ? readSettings(settings, origin, tools, loaded)
    : ['must hold an object with a "hooks" table.'];
  const plugin = typeof source === "string" ? pluginVariables(source) : {};
  for (const handler of loaded.handlers) handler.env = { ...plugin, ...handler.env };
  if (problems.length === 0) return loaded;
  throw problemsError(
    typeof source === "string" ? "invalid_file" : "invalid_options",
    problems.map((problem) => `${origin}: ${problem}`),
  );
}

function readSettings(
  settings: JsonObject,
  origin: string,
  tools: readonly string[],
  { handlers, warnings }: LoadedSettings,
): string[] {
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
      const text = /^(Stop|UserPromptSubmit)$/.test(event) ? "" : (matcher ?? "");
      const matches = compileMatcher(text);
      const slip = matcherSlip(event, text, tools);
      if (slip !== undefined)
        warn(`the matcher ${JSON.stringify(text)} of ${event}[${at}] ${slip.replace(/[^?]$/, "$&.")}`);
      for (const [index, handler] of hooks.entries()) {
        const place = `${event}[${at}].hooks[${index}]`;
        const obstacle = matches
          ? obstacleTo(handler, event)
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

function obstacleTo(
  { type, shell = "bash", if: rule }: Pick<Handler, "type" | "shell" | "if">,
  event: string,
): string | undefined {
  if (rule !== undefined && !event.includes("ToolUse")) return `its "if" is about a tool call, and ${event} has none`;
  if (type !== "command" && type !== "http") return `its type is "${type}", and reins runs only command and http hooks`;
  return shell === "bash" ? undefined : `it needs the shell "${shell}"`;
}
