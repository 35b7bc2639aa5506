// A job's prompt, error, answer and diff, cut to the room that the page has for them.

import type { JobRecord } from "../../core/entries/batch.ts";
import { shellWord } from "../../support/shell-word.ts";
import { plainText, withEscapes } from "./control-characters.ts";
import { type Html, html } from "./html.ts";
import { clipped } from "./words.ts";

/** What the journal keeps of a diff. No other text gets more. */
const MOST_CHARACTERS = 200_000;

interface Part {
  title: string;
  text: string;
  /** The subcommand that prints all of it. */
  command: "show" | "diff";
  /** Shows about so many of its characters. */
  paint(text: string, most: number): Html;
}

const prose = (text: string, most: number): Html => html`${plainText(clipped(text, most))}`;

/** A check's verdict is at the end of its output. */
function bothEnds(text: string, most: number): Html {
  if (text.length <= most) return prose(text, most);
  const head = Math.ceil(most / 4);
  const tail = text.slice(text.length - most + head).replace(/^[^\n]{0,200}\n/, "");
  return html`${prose(text, head)}\n${plainText(tail)}`;
}

/** Runs of added lines, runs of removed ones, a hunk's header, or a file's. */
const DIFF_RUNS = /(?<=^|\n)(diff --git .*\n?(?:(?!@@|diff --git ).+\n?)*|(?:\+.*\n?)+|(?:-.*\n?)+|@@.*\n?)/;

/** Control characters stay visible here, since they are part of the change. */
function painted(diff: string, most: number): Html {
  const runs = withEscapes(clipped(diff, most)).split(DIFF_RUNS);
  return html`${runs.map((run, index) => {
    if (index % 2 === 0) return run;
    if (run[0] === "+") return html`<ins>${run}</ins>`;
    if (run[0] === "-") return html`<del>${run}</del>`;
    return run[0] === "@" ? html`<i>${run}</i>` : html`<b>${run}</b>`;
  })}`;
}

function partsOf({ error, warnings, prompt, result, diff }: JobRecord): Part[] {
  const output = result?.output === undefined ? undefined : JSON.stringify(result.output, undefined, 2);
  const parts = [
    [`Error: ${error?.code}`, error?.message, "show", bothEnds],
    ["Warnings", warnings?.join("\n"), "show", prose],
    ["Prompt", prompt, "show", prose],
    ["Answer", result?.text || output, "show", prose],
    ["Diff", diff, "diff", painted],
  ] as const;
  return parts.flatMap(([title, text, command, paint]) => (text ? { title, text, command, paint } : []));
}

/** Markup and escapes make a text longer, so it is cut until what is written fits. */
function fitted({ text, paint }: Part, roomBytes: number): { body: Html; bytes: number; isCut: boolean } {
  for (let most = Math.floor(Math.min(text.length, roomBytes, MOST_CHARACTERS)); ; ) {
    const body = paint(text, most);
    const bytes = Buffer.byteLength(body.text);
    if (bytes <= roomBytes || most === 0) return { body, bytes, isCut: most < text.length };
    most = Math.floor(most * (roomBytes / bytes) * 0.95);
  }
}

/** Shares some bytes out among the texts of some jobs. What one leaves unused goes to those that follow. */
export class Texts {
  readonly #state: string;
  #leftBytes: number;
  #leftJobs: number;

  constructor(state: string, bytes: number, jobs: number) {
    this.#state = state;
    this.#leftBytes = bytes;
    this.#leftJobs = jobs;
  }

  of(job: JobRecord): Html {
    const parts = partsOf(job);
    const sections = new Map<Part, Html>();
    let roomBytes = this.#leftBytes / Math.max(1, this.#leftJobs--);
    for (const part of parts.toSorted((a, b) => a.text.length - b.text.length)) {
      const { body, bytes, isCut } = fitted(part, Math.max(0, roomBytes) / (parts.length - sections.size));
      roomBytes -= bytes;
      this.#leftBytes -= bytes;
      const isPartial = isCut || (part.command === "diff" && part.text.length >= MOST_CHARACTERS);
      sections.set(part, html`<h3>${part.title}</h3><pre>${body}</pre>${isPartial && this.#note(job, part)}`);
    }
    return html`${parts.map((part) => sections.get(part))}`;
  }

  #note({ id }: JobRecord, { command }: Part): Html {
    const line = `reins batch ${command} --state ${shellWord(this.#state)} ${id.startsWith("-") ? "-- " : ""}${shellWord(clipped(id))}`;
    return html`<p class="cut">Cut. For all of it, run <code>${line}</code></p>`;
  }
}
