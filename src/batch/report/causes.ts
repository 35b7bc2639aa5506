import type { JobFailure } from "../../core/entries/batch.ts";
import { plainText } from "./control-characters.ts";
import { type Html, html } from "./html.ts";
import { clipped, counted, figure, linkTo } from "./words.ts";

/** Further ones are grouped by their code alone. */
const MOST_CAUSES = 100;
const MOST_NAMED_JOBS = 8;
const MOST_SEARCHED_CHARACTERS = 20_000;

/** What a line that names a cause looks like, with the surest first. */
const TELLING = [/(error|exception|fatal|panic)\b[^:]{0,20}:/i, /\b(err|errors?|fail\w*|cannot|not found|denied)\b/i];

/** The line of a message that best says what went wrong. After its first line, a message quotes a program's output. */
function tellingLine(message: string): string {
  const [first = "", ...output] = plainText(message.slice(0, MOST_SEARCHED_CHARACTERS))
    .split("\n")
    .flatMap((line) => clipped(line.trim()) || []);
  return TELLING.map((pattern) => output.find((line) => pattern.test(line))).find(Boolean) ?? output.at(-1) ?? first;
}

/** A line without what differs from job to job: the job's name, the check's command, paths, numbers and hashes. */
function shapeOf(line: string, name: string): string {
  return line
    .replace(/^The check `.*`/, "")
    .replace(/[^\s'"`]*\/[^\s'"`]*/g, "#")
    .split(/([^\p{L}\p{N}_-]+)/u)
    .map((word) => (word === name || /^\d|^[\da-f-]{7,}$/.test(word) ? "#" : word))
    .join("");
}

interface Cause {
  number: number;
  code: string;
  example: Html;
  count: number;
  jobs: Html[];
}

/** The failed jobs, grouped by their error's code and by the shape of its most telling line. */
export class Causes {
  readonly #causes = new Map<string, Cause>();

  /** Returns the number of the job's cause. `name` is what the job's own output may call it. */
  add({ code, message }: JobFailure, job: { id: string; name: string; anchor: string | undefined }): number {
    const line = tellingLine(message);
    const exact = JSON.stringify([code, shapeOf(line, job.name)]);
    const hasRoom = this.#causes.has(exact) || this.#causes.size < MOST_CAUSES;
    const key = hasRoom ? exact : code;
    const example = html`${hasRoom ? line : "Other messages"}`;
    const cause = this.#causes.get(key) ?? { number: this.#causes.size, code, example, count: 0, jobs: [] };
    this.#causes.set(key, cause);
    if (cause.count++ < MOST_NAMED_JOBS) cause.jobs.push(html`${linkTo(job.anchor, clipped(job.id))} `);
    return cause.number;
  }

  list(): Html | false {
    const items = [...this.#causes.values()]
      .sort((a, b) => b.count - a.count)
      .map(
        ({ number, code, example, count, jobs }) =>
          html`<li><button type="button" value="${number}" title="List only these jobs">${counted(count, "job")}</button><div><b class="failed">${code}</b> <code>${example}</code><small>${jobs}${count > jobs.length && `and ${figure(count - jobs.length)} more`}</small></div></li>\n`,
      );
    return items.length > 0 && html`<h2>Failures by cause</h2>\n<ul id="causes">${items}</ul>`;
  }
}
