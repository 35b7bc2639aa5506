// How the report words its values.

import type { JobRecord } from "../../core/entries/batch.ts";
import { dollars } from "../../support/figures.ts";
import { type Html, html } from "./html.ts";

/** For ids, paths and the like, so that no row can be large. */
const MOST_NAME_CHARACTERS = 200;

/** The start of a text. The cut does not split a character. */
export function clipped(text: string, most = MOST_NAME_CHARACTERS): string {
  return text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export const figure = (count: number): string => count.toLocaleString("en-US");

export const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A cost that no agent told is not zero. */
export const cost = (usd: number | undefined): string => (usd === undefined ? "–" : dollars(usd));

export function diffSize(diffstat: JobRecord["diffstat"]): Html {
  if (!diffstat?.files) return html`–`;
  const { files, insertions, deletions } = diffstat;
  return html`<span title="${counted(files, "file")}"><ins>+${figure(insertions)}</ins> <del>−${figure(deletions)}</del></span>`;
}

/** The agent that a job counts for. In a comparison that is the one which was asked, even if a fallback took over. */
export const agentOf = ({ comparison, agent }: JobRecord): string | undefined => comparison?.agent ?? agent;

/** A link to a job's row. A job that the page does not list has no `anchor`. */
export const linkTo = (anchor: string | undefined, content: unknown): Html =>
  anchor === undefined ? html`${content}` : html`<a href="#${anchor}">${content}</a>`;

export const headings = (titles: readonly string[]): Html =>
  html`<thead><tr>${titles.map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>`;
