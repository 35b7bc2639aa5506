import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, normalize, resolve } from "node:path";
import type { BatchOptions, JobRecord, PlannedJob } from "../../core/entries/batch.ts";
import { isObject } from "../../support/json.ts";
import { isAddress } from "../git/settings.ts";
import { digest, fieldName, OWN_FIELDS, plainName, type Row } from "./fields.ts";
import { rivalsIn } from "./options.ts";

/** A job whose fields have been checked. Its task is made only when it is needed. */
export interface ReadJob
  extends Pick<PlannedJob, "id" | "agent" | "model" | "cwd" | "repo">,
    Pick<JobRecord, "comparison"> {
  at: string;
  fields: Map<string, string>;
  /** With `worktree`: the top of the repository around `cwd`, once that has been looked for. */
  checkout?: string;
}

/** No shell has read a cell, so `~` is still there. */
export const withHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

function fieldsOf(given: Row["fields"], problems: string[]): Map<string, string> {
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
  return fields;
}

/** Turns the rows of one batch into jobs. */
export class JobReader {
  readonly ids = new Set<string>();
  readonly #options: BatchOptions;
  /** How many rows have had each made-up id. */
  readonly #copies = new Map<string, number>();

  constructor(options: BatchOptions) {
    this.#options = options;
  }

  /** One job, or with `agents` one for each. What is wrong with the row goes into `problems`. */
  read(row: Row, problems: string[]): ReadJob[] {
    const options = this.#options;
    const fields = fieldsOf(row.fields, problems);
    const id = row.id ?? fields.get("id") ?? this.#unusedId(fields);
    if (this.ids.has(id)) problems.push(`the id "${id}" is taken. Give each job its own.`);
    this.ids.add(id);
    const job = { at: row.at, id, fields, ...this.#placeOf(fields, problems) };
    if (options.agents !== undefined) {
      if (fields.has("agent") || fields.has("model"))
        problems.push("names its own agent or model, so it cannot be run on several agents.");
      return rivalsIn(options).map(({ agent, model, label }) => {
        return { ...job, id: `${id}@${label}`, agent, model, comparison: { job: id, agent: label } };
      });
    }
    const agent = fields.get("agent") ?? options.agent ?? options.definition?.agent;
    if (agent === undefined) problems.push('has no agent. Give it one, or set "agent" for all.');
    // The batch's model is for the batch's agent.
    const model = fields.get("model") ?? (agent === (options.agent ?? agent) ? options.model : undefined);
    return [{ ...job, agent: agent ?? "", model }];
  }

  #placeOf(fields: Map<string, string>, problems: string[]): Pick<ReadJob, "cwd" | "repo"> {
    const [folder, url] = [fields.get("cwd"), fields.get("repo")];
    const from = this.#options.cwd ?? ".";
    if (url === undefined) return { repo: undefined, cwd: resolve(from, withHome(folder ?? ".")) };
    if (/^(https?:\/\/[^/]*@|\w+:\/\/[^/]*:[^/]*@)/.test(url))
      problems.push("repo holds a login. Leave that to git's credential helper.");
    if (folder && (isAbsolute(withHome(folder)) || normalize(folder).startsWith("..")))
      problems.push("with repo, cwd must be a folder inside it.");
    const repo = isAddress(url) ? url : resolve(from, withHome(url));
    // An absolute path may be one of a worker's machine.
    if (!isAddress(url) && !isAbsolute(url) && !existsSync(repo) && !existsSync(`${repo}.git`))
      problems.push(`repo "${url}" is neither a git URL nor a folder. Write the whole address, as git clone takes it.`);
    return { repo, cwd: folder };
  }

  /** An id from what the job says, so that it survives a sorting of the file. */
  #unusedId(fields: Map<string, string>): string {
    const [first = ""] = fields.values();
    const label = plainName(basename(fields.get("repo") ?? fields.get("cwd") ?? "", ".git") || first.slice(0, 24));
    const id = `${label}-${digest([...fields].sort())}`;
    if (!this.ids.has(id)) return id;
    let copy = this.#copies.get(id) ?? 2;
    while (this.ids.has(`${id}-${copy}`)) copy++;
    this.#copies.set(id, copy);
    return `${id}-${copy}`;
  }
}
