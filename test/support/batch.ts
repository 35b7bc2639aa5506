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

/** A checkout whose `origin` is a bare repository that has its `main`. */
export function withOrigin(files) {
  const [cwd, origin] = [repository(files), scratch()];
  git(origin, "init", "-q", "--bare", "-b", "main");
  git(cwd, "remote", "add", "origin", origin);
  git(cwd, "push", "-qu", "origin", "main");
  return { cwd, origin };
}

/** The branches of batches in a repository. */
export const branchesIn = (repo) =>
  git(repo, "for-each-ref", "--format=%(refname:short)", "refs/heads/reins").split("\n").filter(Boolean);

export const filesOn = (repo, branch) => git(repo, "ls-tree", "-r", "--name-only", branch).split("\n").filter(Boolean);

export const IDENTITY = { ".gitconfig": "[user]\nname = test\nemail = test@example.com\n" };

/** Options for jobs in repositories of their own, whose agent runs these shell lines. */
export const shellJobs = (lines, more = {}) =>
  onFake([...lines.map((shell) => ({ shell })), { text: "Done." }], {
    permissions: { mode: "allow-all" },
    env: { HOME: scratch(IDENTITY) },
    worktree: true,
    ...more,
  });

/** A folder for PATH with a stand-in for `gh`, which keeps its calls and the pull requests that it was asked for. */
export function fakeGh() {
  const folder = scratch({
    gh: `#!${process.execPath}
const fs = require("node:fs");
const args = process.argv.slice(2);
const flags = Object.fromEntries(args.map((word) => /^--([^=]+)=?(.*)/s.exec(word)?.slice(1) ?? []));
const log = (name, value) => fs.appendFileSync(__dirname + "/" + name, JSON.stringify(value) + "\\n");
const opened = fs.readFileSync(__dirname + "/opened", "utf8").split("\\n").filter(Boolean).map((line) => JSON.parse(line));
log("calls", args);
if (args[1] === "list") console.log(JSON.stringify(opened.filter((one) => one.head === flags.head && one.repo === flags.repo).map(({ url }) => ({ url }))));
if (args[1] === "create") {
  const url = "https://example.com/pull/" + (opened.length + 1);
  log("opened", { ...flags, body: fs.readFileSync(flags["body-file"], "utf8"), url });
  console.log(url);
}
`,
    opened: "",
    calls: "",
  });
  const read = (name) =>
    readFileSync(join(folder, name), "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { PATH: `${folder}:${process.env.PATH}`, opened: () => read("opened"), calls: () => read("calls") };
}
