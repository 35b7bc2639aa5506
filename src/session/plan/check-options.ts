import * as z from "zod";
import type { CommonOptions } from "../../core/types.ts";
import { hooksSchema } from "../../hooks/functions.ts";
import { obj } from "../../support/json.ts";
import type { Words } from "../../support/problems.ts";
import { named, say } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import { callback, name, oneOf, optionProblems, plainText, strictObject } from "../../support/schema.ts";
import { compileSchema } from "../../tools/checker.ts";

export const MODES = ["read-only", "ask", "edit", "allow-all", "native"] as const;

export const EFFORTS = ["minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** The key under which a maker of options, such as a definition, leaves warnings for the session to report. */
export const WARNINGS: unique symbol = Symbol("warnings");

export const duration: z.ZodType = z.custom(
  (ms) => typeof ms === "number" && ms > 0,
  "must be a number of milliseconds above 0.",
);
export const signal: z.ZodType = z.instanceof(AbortSignal, { error: "must be an AbortSignal." });
const KEPT_TURNS = "must be the number of turns to keep: 1 or more.";
const names = z.array(name);
const pathOrObject = z.union([name, z.record(z.string(), z.unknown())]);
const cap = z.number().positive("must be above 0.");
const amount = z.number().nonnegative("cannot be negative.");
const amounts = z.union([amount, z.array(amount)], { error: "must be a number, or a list of them." });

export const pricesSchema: z.ZodType = z.record(
  name,
  strictObject({
    inputUsdPerMillion: amount,
    outputUsdPerMillion: amount,
    cachedInputUsdPerMillion: amount.optional(),
    cacheWriteUsdPerMillion: amount.optional(),
  }),
);

export const modeSchema: z.ZodType = oneOf(MODES);

const commonShape = {
  cwd: name,
  addDirs: names,
  model: name,
  effort: oneOf(EFFORTS),
  thinking: z.boolean(),
  plans: z.boolean(),
  systemPrompt: z.string(),
  appendSystemPrompt: z.string(),
  resume: name,
  continueLast: z.boolean(),
  fork: z.boolean(),
  forkAt: z.int(KEPT_TURNS).positive(KEPT_TURNS),
  history: z.unknown(),
  fallback: z.array(z.unknown(), 'must be a list, such as ["codex"].'),
  waitForLimitMs: z.custom((ms) => typeof ms === "number" && ms >= 0, "must be a number of milliseconds."),
  permissions: strictObject({
    mode: modeSchema,
    allow: names,
    deny: names,
    only: names,
    writePaths: names,
    bestEffort: z.boolean(),
  }).partial(),
  sandbox: z.preprocess(
    (given) => (typeof given === "boolean" ? {} : given),
    strictObject({
      write: names,
      denyRead: names,
      hosts: names,
      passEnv: z.array(z.string().regex(/^[!-<>-~]+$/, "must be a variable's name, with no value.")),
    }).partial(),
  ),
  onPermission: callback,
  hooks: hooksSchema,
  hookSettings: z.union([pathOrObject, z.array(pathOrObject)], {
    error: "must be a path, a settings object, or a list of those.",
  }),
  trustProject: z.boolean(),
  onQuestion: callback,
  onElicitation: callback,
  onDialog: callback,
  dialogKinds: names,
  tools: z.array(z.unknown()),
  mcpServers: z.union([pathOrObject, z.array(pathOrObject)], {
    error: "must be servers by name, a file's path, or a list of those.",
  }),
  output: z.unknown(),
  budget: strictObject({
    maxCostUsd: cap,
    maxTotalTokens: cap,
    thresholds: strictObject({ costUsd: amounts, turns: amounts, tokens: amounts }).partial(),
  }).partial(),
  prices: z.preprocess((prices) => (typeof prices === "string" ? {} : prices), pricesSchema),
  timeouts: strictObject({
    startMs: duration,
    idleMs: duration,
    turnMs: duration,
    permissionMs: duration,
    hookMs: duration,
  }).partial(),
  binary: name,
  args: z.array(plainText),
  // A spread of process.env is a plain object, and process.env itself is not.
  env: z.preprocess((env) => (env === process.env ? { ...process.env } : env), z.record(name, plainText.optional())),
  inheritEnv: z.boolean(),
  configDir: name,
  profile: name,
  commandPrefix: z.array(plainText).min(1, "needs a command."),
  keepProcesses: z.boolean(),
  snapshots: z.boolean(),
  record: name,
  replay: name,
  onEvent: callback,
  onFrame: callback,
  signal,
} satisfies Record<keyof CommonOptions, z.ZodType>;

/** Where the options live that people know by their flags, or from other libraries. */
const MEANT = {
  ...Object.fromEntries("mode allow deny only writePaths".split(" ").map((key) => [key, `permissions.${key}`])),
  readOnly: "permissions.mode",
  permissionMode: "permissions.mode",
  addDir: "addDirs",
  additionalDirectories: "addDirs",
  allowedTools: "permissions.allow",
  maxCost: "budget.maxCostUsd",
  maxCostUsd: "budget.maxCostUsd",
  maxTotalTokens: "budget.maxTotalTokens",
  schema: "output",
  sessionId: "resume",
  from: "history",
  fallbackModel: "fallback",
  timeout: "timeouts.turnMs, or timeoutMs for one turn",
  timeoutMs: "timeouts.turnMs",
};
const sessionSchema = strictObject({ ...commonShape, agent: z.unknown(), native: z.unknown() }, MEANT).partial();
const NO_NATIVE = strictObject({});

/** The options that belong to one agent, and never carry over to a fallback. */
export const OWN_OPTIONS = "model native args binary commandPrefix configDir profile resume record replay".split(" ");
const ENTRY_KEYS = ["agent", ...OWN_OPTIONS, "effort", "thinking", "env", "inheritEnv"];
const entrySchema = strictObject(
  Object.fromEntries(Object.entries(sessionSchema.shape).filter(([key]) => ENTRY_KEYS.includes(key))),
).extend({ agent: name });

function fallbackProblems({ fallback, record, replay }: CommonOptions): Words[] {
  return (Array.isArray(fallback) ? fallback : []).flatMap((entry, index) => {
    const at = ["fallback", index];
    const shape = typeof entry === "string" ? [] : optionProblems(entrySchema, entry, at);
    const lacking = Object.entries({ record, replay }).filter(([key, path]) => path && obj(entry)[key] === undefined);
    return [
      ...shape,
      ...lacking.map(
        ([key]) => say`A cassette holds one agent. With ${named(key)}, give each entry of {fallback} its own "${key}".`,
      ),
    ];
  });
}

/** Every problem with the shape of a session's options. `nativeSchema` is the driver's, if the agent is known. */
export function sessionProblems(
  options: CommonOptions & { native?: unknown },
  nativeSchema: z.ZodType = NO_NATIVE,
): Words[] {
  const problems: Words[] = [
    ...optionProblems(sessionSchema, options),
    ...optionProblems(nativeSchema, options.native ?? {}, ["native"]),
    ...fallbackProblems(options),
  ];
  const { resume, continueLast, fork, forkAt, onDialog, dialogKinds, profile, configDir } = options;
  if (resume !== undefined && continueLast)
    problems.push(say`{resume} and {continueLast} exclude each other. Give one.`);
  if ((fork || forkAt !== undefined) && resume === undefined && !continueLast)
    problems.push(say`${named(fork ? "fork" : "forkAt")} needs a session to copy. Give {resume} or {continueLast}.`);
  if (fork === false && forkAt !== undefined)
    problems.push(say`{forkAt} always makes a copy, so {fork} cannot be false. Leave one out.`);
  if (options.history !== undefined && (resume !== undefined || continueLast))
    problems.push(say`{history} starts a new session, so it excludes {resume} and {continueLast}. Give one.`);
  if ((onDialog === undefined) !== !dialogKinds?.length)
    problems.push(say`{onDialog} and {dialogKinds} need each other. Give both.`);
  if (profile !== undefined && configDir !== undefined)
    problems.push(say`{profile} and {configDir} exclude each other. Give one.`);
  if (options.sandbox && options.keepProcesses)
    problems.push(say`{sandbox} ends its processes with the session, so it excludes {keepProcesses}. Give one.`);
  if (options.record !== undefined && options.replay !== undefined)
    problems.push(say`{record} and {replay} exclude each other. Give one.`);
  for (const [key, path] of Object.entries({ cwd: options.cwd, configDir })) {
    if (name.safeParse(path).success && realFolder(path) === undefined)
      problems.push(say`${named(key, key)}: "${`${path}`}" is not a directory.`);
  }
  const checker = options.output === undefined ? undefined : compileSchema(options.output);
  if (typeof checker === "string") problems.push(`output: ${checker}`);
  return problems;
}
