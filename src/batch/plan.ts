import { basename, isAbsolute, normalize, resolve } from "node:path";
import * as z from "zod";
import { problemsError, problemsOf, ReinsError } from "../core/errors.ts";
import { compact, isObject } from "../support/json.ts";
import { callback, name, problemsWith, strictObject } from "../support/schema.ts";
import { closest } from "../support/suggest.ts";
import { fillTemplate, variablesIn } from "../support/template.ts";
import type { SessionOptions } from "../index.ts";
import type { BatchOptions, Jobs, PlannedJob } from "./api.ts";
import { digest, fieldName, OWN_FIELDS, plainName, type Row } from "./input/fields.ts";
import type { Task } from "./job.ts";
import { readJobsFile, someOf } from "./jobs-file.ts";
import { withValues } from "./job/verify.ts";

const notForBatches = z.never({ error: "is not an option of a batch." });
const ownSchema = strictObject({
  prompt: name,
  definition: z.looseObject({ options: callback }),
  variables: z.record(z.string(), z.string()),
  handlers: z.unknown(),
  concurrency: z.number().int().positive("must be above 0."),
  state: name,
  worktree: z.boolean(),
  verify: name,
  verifyRetries: z.number().int().nonnegative("cannot be negative."),
  verifyTimeoutMs: z.number().positive("must be above 0."),
  maxCostUsd: z.number().positive("must be above 0."),
  retryFailed: z.boolean(),
  onProgress: callback,
  signal: z.instanceof(AbortSignal, { error: "must be an AbortSignal." }),
  ...Object.fromEntries(
    "resume continueLast fork record replay keepProcesses onEvent onFrame"
      .split(" ")
      .map((key) => [key, notForBatches]),
  ),
}).partial();

/** A job whose fields have been checked. Its task is made only when it is needed. */
export interface ReadJob extends Omit<PlannedJob, "action" | "prompt"> {
  at: string;
  fields: Map<string, string>;
}

/** A batch's jobs and options, checked against each other. */
export class BatchPlan {
  readonly jobs: ReadJob[] = [];
  readonly warnings: string[] = [];
  readonly options: BatchOptions;
  /** The default name of its folder. */
  readonly name: string;
  readonly #isFile: boolean;
  readonly #shared: Map<string, string>;
  readonly #sessionOptions: BatchOptions;

  constructor(jobs: Jobs, options: BatchOptions = {}) {
    const split = (isOwn: boolean): BatchOptions =>
      compact(Object.fromEntries(Object.entries(options).filter(([key]) => key in ownSchema.shape === isOwn)));
    const problems = problemsWith(ownSchema, split(true));
    if (typeof jobs !== "string" && typeof jobs?.[Symbol.iterator] !== "function")
      problems.push("The jobs must be a list, or a file's path.");
    if (problems.length > 0) throw problemsError("invalid_options", problems);
    this.options = options;
    this.#isFile = typeof jobs === "string";
    this.#sessionOptions = split(false);
    this.#shared = new Map(Object.entries(options.variables ?? {}).map(([key, value]) => [fieldName(key), value]));

    const { prompt = "", verify = "", definition } = options;
    const wanted = [
      ...new Set(
        [...variablesIn(`${prompt} ${verify}`), ...(definition?.variables ?? []), ...OWN_FIELDS].map(fieldName),
      ),
    ];
    const rows: Row[] =
      typeof jobs === "string"
        ? readJobsFile(jobs, wanted, (message) => this.warnings.push(message))
        : Array.from(jobs, (fields, index) => ({ at: `jobs[${index}]`, fields }));
    if (rows.length === 0) problems.push(`${typeof jobs === "string" ? jobs : "The list"} holds no jobs.`);
    const ids = new Set<string>();
    for (const row of rows) {
      const found: string[] = [];
      const job = this.#read(row, ids, found);
      if (found.length === 0) this.jobs.push(job);
      problems.push(...found.map((problem) => `${row.at}: ${problem}`));
    }
    this.refuse(problems);
    for (const field of new Set(
      this.jobs.flatMap(({ fields }) => [...fields.keys()].filter((one) => !wanted.includes(one))),
    )) {
      const meant = field.length > 3 ? closest(field, OWN_FIELDS) : undefined;
      if (meant !== undefined) this.warnings.push(`The field "${field}" sets no option. Did you mean "${meant}"?`);
    }
    const source = typeof jobs === "string" ? resolve(jobs) : [...ids];
    this.name = `${typeof jobs === "string" ? plainName(basename(jobs).replace(/\.\w+$/, "")) : "jobs"}-${digest([source, prompt, definition?.name])}`;
  }

  /** Throws if the jobs have problems. */
  refuse(problems: readonly string[]): void {
    if (problems.length > 0) throw problemsError(this.#isFile ? "invalid_file" : "invalid_options", someOf(problems));
  }

  promptOf({ fields }: Pick<ReadJob, "fields">): string {
    const template = fields.get("prompt") ?? this.options.prompt ?? "";
    return fillTemplate(template, this.#values(fields, variablesIn(template)));
  }

  /** Changes when the job asks for something else. */
  fingerprintOf(job: ReadJob): string {
    return digest([this.promptOf(job), job.agent, job.model, job.cwd, job.repo], 12);
  }

  get checkDigest(): string | undefined {
    return this.options.verify && digest(this.options.verify, 12);
  }

  taskOf(job: ReadJob): Task {
    const { id, agent, model, cwd, repo, fields } = job;
    const {
      definition,
      handlers,
      worktree = false,
      verify,
      verifyRetries = 2,
      verifyTimeoutMs = 30 * 60_000,
    } = this.options;
    const given = compact({ ...this.#sessionOptions, agent, model, cwd: undefined }) as SessionOptions;
    const options =
      definition?.options({ ...given, handlers, variables: this.#values(fields, definition.variables) }) ?? given;
    const line = verify === undefined ? undefined : withValues(verify, (key) => this.#value(fields, key));
    if (typeof line === "string") throw new ReinsError("invalid_options", line);
    const check = line && {
      line: line.line,
      shown: fillTemplate(`${verify}`, this.#values(fields, variablesIn(`${verify}`))),
      values: { ...line.values, REINS_JOB_ID: id },
      retries: verifyRetries,
      timeoutMs: verifyTimeoutMs,
    };
    return { id, prompt: this.promptOf(job), options, cwd, repo, worktree, check };
  }

  /** The problems of the first job of each agent and model, by a check that throws them. */
  async checkEach(check: (task: Task) => Promise<unknown>): Promise<void> {
    const kinds = new Map(this.jobs.toReversed().map((job) => [`${job.agent} ${job.model}`, job]));
    const errors: ReinsError[] = [];
    for (const job of [...kinds.values()].reverse()) {
      try {
        await check(this.taskOf(job));
      } catch (error) {
        if (!(error instanceof ReinsError)) throw error;
        const lead =
          job.fields.has("agent") && !errors.some(({ message }) => message.endsWith(error.message))
            ? `${job.at}: `
            : "";
        if (lead || errors.length === 0)
          errors.push(
            problemsError(
              error.code,
              problemsOf(error).map((one) => lead + one),
            ),
          );
      }
    }
    if (errors[0]) throw problemsError(errors[0].code, errors.flatMap(problemsOf));
  }

  #value(fields: Map<string, string>, key: string): string | undefined {
    return fields.get(fieldName(key)) ?? this.#shared.get(fieldName(key));
  }

  #values(fields: Map<string, string>, keys: readonly string[]): Record<string, string> {
    return compact(Object.fromEntries(keys.map((key) => [key, this.#value(fields, key) as string])));
  }

  #read({ at, fields: given }: Row, ids: Set<string>, problems: string[]): ReadJob {
    if (!isObject(given)) problems.push("must be an object.");
    const fields = new Map<string, string>();
    for (const [key, value] of Object.entries(given ?? {})) {
      if (value === undefined || value === null || value === "") continue;
      const text = typeof value === "string" ? value : JSON.stringify(value);
      if (Number.isInteger(value) && !Number.isSafeInteger(value))
        problems.push(`${key} is too large for a number. Put it in quotes.`);
      if (OWN_FIELDS.includes(fieldName(key)) && (typeof value === "object" || text.includes("\0")))
        problems.push(`${key} must be plain text.`);
      fields.set(fieldName(key), text);
    }
    const { prompt, definition } = this.options;
    // A job's own prompt may hold code, so braces that name no field stay as they are.
    const needed = [...(fields.has("prompt") ? [] : variablesIn(prompt ?? "")), ...(definition?.variables ?? [])];
    for (const key of needed.filter((one) => this.#value(fields, one) === undefined))
      problems.push(`has no value for {${key}}.`);
    if (this.promptOf({ fields }).trim() === "") problems.push('has no prompt. Give it one, or set "prompt" for all.');

    const agent = fields.get("agent") ?? this.options.agent ?? definition?.agent;
    if (agent === undefined) problems.push('has no agent. Give it one, or set "agent" for all.');
    // The batch's model is for the batch's agent.
    const model = fields.get("model") ?? (agent === (this.options.agent ?? agent) ? this.options.model : undefined);
    const [folder, url] = [fields.get("cwd"), fields.get("repo")];
    if (url && /^(https?:\/\/[^/]*@|\w+:\/\/[^/]*:[^/]*@)/.test(url))
      problems.push("repo holds a login. Leave that to git's credential helper.");
    if (url && folder && (isAbsolute(folder) || normalize(folder).startsWith("..")))
      problems.push("with repo, cwd must be a folder inside it.");
    const base = this.options.cwd ?? ".";
    const repo = url && (/^[^/]+:/.test(url) ? url : resolve(base, url));

    const id = fields.get("id") ?? unusedId(fields, ids);
    if (ids.has(id)) problems.push(`the id "${id}" is taken. Give each job its own.`);
    ids.add(id);
    return { at, id, fields, agent: agent ?? "", model, repo, cwd: repo ? folder : resolve(base, folder ?? ".") };
  }
}

/** An id from what the job says, so that it survives a sorting of the file. */
function unusedId(fields: Map<string, string>, taken: ReadonlySet<string>): string {
  const [first = ""] = fields.values();
  const label = plainName(basename(fields.get("repo") ?? fields.get("cwd") ?? "", ".git") || first.slice(0, 24));
  const id = `${label}-${digest([...fields].sort())}`;
  let free = id;
  for (let copy = 2; taken.has(free); copy++) free = `${id}-${copy}`;
  return free;
}
