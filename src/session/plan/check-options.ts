import { realpathSync, statSync } from "node:fs";
import * as z from "zod";
import { problemsError } from "../../core/errors.ts";
import { type CommonOptions, EFFORTS } from "../../core/options.ts";
import { MODES } from "../../core/permissions.ts";
import { callback, name, oneOf, plainText, problemsWith, strictObject } from "../../support/schema.ts";
import { hooksSchema } from "../../hooks/functions.ts";
import { compileSchema } from "../../tools/checker.ts";

export const duration: z.ZodType = z.custom(
  (ms) => typeof ms === "number" && ms > 0,
  "must be a number of milliseconds above 0.",
);
export const signal: z.ZodType = z.instanceof(AbortSignal, { error: "must be an AbortSignal." });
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
  model: name,
  effort: oneOf(EFFORTS),
  thinking: z.boolean(),
  systemPrompt: z.string(),
  appendSystemPrompt: z.string(),
  resume: name,
  continueLast: z.boolean(),
  fork: z.boolean(),
  permissions: strictObject({
    mode: modeSchema,
    allow: names,
    deny: names,
    only: names,
    writePaths: names,
    bestEffort: z.boolean(),
  }).partial(),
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
  allowedTools: "permissions.allow",
  maxCost: "budget.maxCostUsd",
  maxCostUsd: "budget.maxCostUsd",
  maxTotalTokens: "budget.maxTotalTokens",
  schema: "output",
  sessionId: "resume",
  timeout: "timeouts.turnMs, or timeoutMs for one turn",
  timeoutMs: "timeouts.turnMs",
};
const sessionSchema = strictObject({ ...commonShape, agent: z.unknown(), native: z.unknown() }, MEANT).partial();
const NO_NATIVE = strictObject({});

/** Every problem with the shape of a session's options. `nativeSchema` is the driver's, if the agent is known. */
export function sessionProblems(
  options: CommonOptions & { native?: unknown },
  nativeSchema: z.ZodType = NO_NATIVE,
): string[] {
  const problems = [
    ...problemsWith(sessionSchema, options),
    ...problemsWith(nativeSchema, options.native ?? {}, ["native"]),
  ];
  const { resume, continueLast, fork, onDialog, dialogKinds, profile, configDir } = options;
  if (resume !== undefined && continueLast) problems.push('"resume" and "continueLast" exclude each other. Give one.');
  if (fork && resume === undefined && !continueLast)
    problems.push('"fork" needs a session to copy. Give "resume" or "continueLast".');
  if ((onDialog === undefined) !== !dialogKinds?.length)
    problems.push('"onDialog" and "dialogKinds" need each other. Give both.');
  if (profile !== undefined && configDir !== undefined)
    problems.push('"profile" and "configDir" exclude each other. Give one.');
  if (options.record !== undefined && options.replay !== undefined)
    problems.push('"record" and "replay" exclude each other. Give one.');
  for (const [key, path] of Object.entries({ cwd: options.cwd, configDir })) {
    if (name.safeParse(path).success && realFolder(path) === undefined)
      problems.push(`${key}: "${path}" is not a directory.`);
  }
  const checker = options.output === undefined ? undefined : compileSchema(options.output);
  if (typeof checker === "string") problems.push(`output: ${checker}`);
  return problems;
}

/** The real path of a directory, or nothing if there is none. */
export function realFolder(path = "."): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** Throws `invalid_options` with all the problems, if there are any. */
export function refuse(problems: readonly string[]): void {
  if (problems.length > 0) throw problemsError("invalid_options", problems);
}
