import { basename, resolve } from "node:path";
import type { BatchOptions, Jobs } from "../../core/entries/batch.ts";
import type { TemporalTarget } from "../../core/entries/temporal.ts";
import { ReinsError } from "../../core/errors.ts";
import type { ErrorCode } from "../../core/types.ts";
import { isTooDeep, TOO_DEEP } from "../../files/nesting.ts";
import type { SessionOptions } from "../../index.ts";
import { compact, isObject } from "../../support/json.ts";
import { invalidOptions, joined, named, refuse, say, type Words } from "../../support/problems.ts";
import { closest } from "../../support/suggest.ts";
import { variablesIn } from "../../support/template.ts";
import type { Task } from "../job/task.ts";
import { type Line, withValues } from "../job/verify.ts";
import { digest, fieldName, OWN_FIELDS, plainName, type Row } from "./fields.ts";
import { readJobsFile, someOf } from "./jobs-file.ts";
import { batchProblems, sessionOptionsIn } from "./options.ts";
import { JobReader, type ReadJob } from "./read-job.ts";
import { filled, filledLoosely, type LookUp, unfilled, valuesOf } from "./template.ts";

const MOST_NAMED_FIELDS = 20;

/** Where the jobs are carried out, if not here. `rows` stands in for the jobs, when they come from a journal. */
export interface Setting {
  temporal?: TemporalTarget | undefined;
  rows?: Row[];
}

/** A batch's jobs and options, checked against each other. */
export class BatchPlan {
  jobs: ReadJob[] = [];
  readonly warnings: Words[] = [];
  readonly options: BatchOptions;
  readonly temporal: TemporalTarget | undefined;
  /** The default name of its folder. */
  readonly name: string;
  readonly #isFile: boolean;
  readonly #shared: Map<string, string>;
  /** The fields that any job has. */
  readonly #columns = new Set<string>();
  readonly #sessionOptions: BatchOptions;

  constructor(jobs: Jobs, options: BatchOptions = {}, { temporal, rows: given }: Setting = {}) {
    const problems = batchProblems(options);
    if (typeof jobs !== "string" && typeof jobs?.[Symbol.iterator] !== "function")
      problems.push("The jobs must be a list, or a file's path.");
    refuse(problems);
    [this.options, this.temporal, this.#isFile] = [options, temporal, typeof jobs === "string"];
    this.#sessionOptions = sessionOptionsIn(options);
    this.#shared = new Map(Object.entries(options.variables ?? {}).map(([key, value]) => [fieldName(key), value]));

    const { prompt = "", verify, setup, commitMessage, definition } = options;
    const templates = [prompt, verify, setup, commitMessage].join(" ");
    const wanted = [
      ...new Set([...variablesIn(templates), ...(definition?.variables ?? []), ...OWN_FIELDS].map(fieldName)),
    ];
    const rows: Row[] =
      given ??
      (typeof jobs === "string"
        ? readJobsFile(jobs, wanted, options.cwd ?? ".", (message) => this.warnings.push(message))
        : Array.from(jobs, (fields, index) => ({ at: `jobs[${index}]`, fields })));
    if (rows.length === 0 && !given) problems.push(`${typeof jobs === "string" ? jobs : "The list"} holds no jobs.`);
    for (const { fields } of rows)
      if (isObject(fields)) for (const key of Object.keys(fields)) this.#columns.add(fieldName(key));
    const reader = new JobReader(options);
    for (const row of rows) {
      const found = isTooDeep(row.fields) ? [`the job ${TOO_DEEP}`] : [];
      const read = found.length === 0 ? reader.read(row, found) : [];
      if (read[0]) found.push(...this.lacking(read[0]));
      if (found.length === 0) this.jobs.push(...read);
      problems.push(...found.map((problem) => `${row.at}: ${problem}`));
    }
    this.refuse(problems);
    const unplaced = !options.worktree && this.jobs.find(({ repo }) => repo === undefined);
    const needsBranch = unplaced
      ? (["base", "commitMessage"] as const).filter((key) => options[key] !== undefined)
      : [];
    refuse(
      needsBranch.map(
        (key) => say`${named(key)} needs a branch for each job. Set {worktree}, or give each job a repo.`,
      ),
    );
    if (!given) this.#warnOfColumns(wanted);
    const source = typeof jobs === "string" ? resolve(jobs) : [...reader.ids];
    this.name = `${typeof jobs === "string" ? plainName(basename(jobs).replace(/\.\w+$/, "")) : "jobs"}-${digest([source, prompt, definition?.name])}`;
  }

  /** Throws if the jobs have problems. */
  refuse(problems: readonly Words[]): void {
    refuse(someOf(problems), this.#isFile ? "invalid_file" : "invalid_options");
  }

  /** What a job lacks to be asked. `newPrompt` replaces both the batch's prompt and the job's own. */
  lacking(job: ReadJob, newPrompt?: string): string[] {
    const { prompt, commitMessage, definition } = this.options;
    const lookUp = this.#lookUp(job);
    // A job's own prompt may hold code, so braces that name no field stay as they are.
    const templates = [newPrompt ?? (job.fields.has("prompt") ? "" : prompt), commitMessage].join(" ");
    return [
      ...unfilled(templates, lookUp, (name) => this.#columns.has(fieldName(name))),
      ...(definition?.variables ?? []).flatMap((name) =>
        lookUp(name) === undefined ? `has no value for {${name}}.` : [],
      ),
      ...(this.promptOf(job, newPrompt).trim() === "" ? ['has no prompt. Give it one, or set "prompt" for all.'] : []),
    ];
  }

  promptOf(job: ReadJob, newPrompt?: string): string {
    const own = newPrompt === undefined ? job.fields.get("prompt") : undefined;
    const lookUp = this.#lookUp(job);
    return own === undefined ? filled(newPrompt ?? this.options.prompt ?? "", lookUp) : filledLoosely(own, lookUp);
  }

  /** Changes when the job asks for something else. */
  fingerprintOf(job: ReadJob): string {
    return digest([this.promptOf(job), job.agent, job.model, job.cwd, job.repo], 12);
  }

  get checkDigest(): string | undefined {
    return this.options.verify && digest(this.options.verify, 12);
  }

  /** Changes when the definition gives a job other options. */
  definedDigestOf(job: ReadJob): string | undefined {
    const marked = (_key: string, value: unknown): unknown => (typeof value === "function" ? "function" : value);
    const { definition } = this.options;
    const variables = valuesOf(definition?.variables ?? [], this.#lookUp(job));
    const { permissions, sandbox, trustProject, cwd, handlers } = this.options;
    const given = compact({ agent: job.agent, permissions, sandbox, trustProject, cwd, handlers, variables });
    return definition && digest(JSON.stringify(definition.options(given as SessionOptions), marked), 12);
  }

  taskOf(job: ReadJob, newPrompt?: string): Task {
    const { id, agent, model, cwd, repo } = job;
    const { definition, handlers, worktree = false, base, commitMessage, verifyRetries = 2 } = this.options;
    const lookUp = this.#lookUp(job);
    const given = compact({ ...this.#sessionOptions, agent, model, cwd: undefined }) as SessionOptions;
    const options =
      definition?.options({ ...given, handlers, variables: valuesOf(definition.variables, lookUp) }) ?? given;
    const check = this.#line(job, "verify");
    return {
      ...{ id, prompt: this.promptOf(job, newPrompt), options, cwd, repo, worktree, base },
      commitMessage: commitMessage && filled(commitMessage, lookUp),
      setup: this.#line(job, "setup"),
      check: check && { ...check, retries: verifyRetries },
    };
  }

  /** The problems of the first job of each agent and model, by a check that throws them. */
  async checkEach(check: (task: Task) => Promise<unknown>): Promise<void> {
    const kinds = new Map(this.jobs.toReversed().map((job) => [`${job.agent} ${job.model}`, job]));
    const problems = new Map<string, Words>();
    let code: ErrorCode | undefined;
    for (const job of [...kinds.values()].reverse()) {
      try {
        await check(this.taskOf(job));
      } catch (error) {
        if (!(error instanceof ReinsError)) throw error;
        code ??= error.code;
        const lead = job.fields.has("agent") ? `${job.at}: ` : "";
        for (const one of error.problems) if (!problems.has(one.message)) problems.set(one.message, joined(lead, one));
      }
    }
    refuse([...problems.values()], code);
  }

  #lookUp({ fields }: ReadJob): LookUp {
    return (name) => fields.get(fieldName(name)) ?? this.#shared.get(fieldName(name));
  }

  #line(job: ReadJob, key: "setup" | "verify"): Line | undefined {
    const { [key]: template, verifyTimeoutMs: timeoutMs = 30 * 60_000 } = this.options;
    if (template === undefined) return undefined;
    const line = withValues(template, this.#lookUp(job));
    if (typeof line === "string") throw invalidOptions(joined(named(key, key), `: ${line}`));
    const shown = filledLoosely(template, this.#lookUp(job));
    return { line: line.line, shown, values: { ...line.values, REINS_JOB_ID: job.id }, timeoutMs };
  }

  #warnOfColumns(wanted: readonly string[]): void {
    const used = new Set(wanted);
    for (const { fields } of this.jobs)
      for (const name of variablesIn(fields.get("prompt") ?? "")) used.add(fieldName(name));
    const unused = [...this.#columns].filter((name) => !used.has(name));
    for (const field of unused.slice(0, MOST_NAMED_FIELDS)) {
      const alias = /^(path|dir|directory|folder)$/.test(field)
        ? "cwd"
        : /^(url|repository)$/.test(field)
          ? "repo"
          : undefined;
      const meant = alias ?? (field.length > 3 ? closest(field, OWN_FIELDS) : undefined);
      const cure = /^(verify|setup)$/.test(field)
        ? say` A field never becomes a command: give ${named(field)} for all jobs.`
        : meant === undefined
          ? ""
          : ` Did you mean "${meant}"?`;
      this.warnings.push(joined(`The field "${field}" sets no option, and nothing uses it.`, cure));
    }
    const placeless = this.jobs.filter(({ fields }) => !fields.has("cwd") && !fields.has("repo"));
    const [first] = placeless;
    if (first && placeless.length < this.jobs.length) {
      const more = placeless.length > 1 ? `, and so do ${placeless.length - 1} more` : "";
      this.warnings.push(`${first.at} has no cwd, unlike other jobs. It works in ${first.cwd}${more}.`);
    }
  }
}
