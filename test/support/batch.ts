import { readFileSync } from "node:fs";
import { join } from "node:path";
import { git, scratch } from "./bench.ts";

/** A repository with one commit. */
export function repository(files = { "README.md": "Hello.\n" }) {
  const folder = scratch(files);
  git(folder, "init", "-q", "-b", "main");
  git(folder, "add", ".");
  git(folder, "commit", "-qm", "First");
  return folder;
}

/** The whole lines of a journal. */
export const journalOf = (state) =>
  readFileSync(join(state, "journal.jsonl"), "utf8")
    .split("\n")
    .slice(1, -1)
    .map((line) => JSON.parse(line));

export const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const numbered = (count, more = {}) =>
  Array.from({ length: count }, (_, index) => ({ id: `job${index}`, ...more }));

/** Options for the fake agent, each of whose replies costs $0.0002. */
export const onFake = (script, more = {}) => ({
  agent: "fake",
  native: { script },
  prompt: "Do {id}.",
  cwd: scratch(),
  state: join(scratch(), "state"),
  env: { HOME: scratch() },
  ...more,
});
