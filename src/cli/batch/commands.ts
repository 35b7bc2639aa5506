import type { Command } from "@commander-js/extra-typings";
import { examples, type Finish } from "../help.ts";
import {
  addDefinitionFlags,
  addOutputFlags,
  addSessionFlags,
  collect,
  count,
  dollars,
  seconds,
  variable,
} from "../input/flag-groups.ts";
import type { BatchFlags } from "../input/flags.ts";

const STATE = "the batch's folder (default: the latest under .reins/batches)";
const NOTES = `-a claude,codex runs each job on each agent, and -a claude:opus,claude:sonnet on each model.
The exit code is 0 only if every job has completed, or with --limit if none has failed.`;

function addTemporalFlags(command: Command<unknown[]>): void {
  command
    .option("--namespace <name>", "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option("--task-queue <name>", "Temporal's task queue (default: reins)");
}

/** The commands that act on a batch that has run. */
function addLifeCycle(batch: Command<[string]>, finish: Finish): void {
  const add = (name: string, description: string, json?: string): Command<unknown[]> => {
    const command = batch.command(name).description(description).option("--state <dir>", STATE) as Command<unknown[]>;
    addOutputFlags(command, json);
    return command.optionsGroup("Options:");
  };
  const flagsOf = (command: Command<unknown[]>): BatchFlags => command.opts();
  const list = add("list", "List the batches here, with their totals", "print one line for every batch");
  list.action(async () => finish((await import("./status.ts")).list(flagsOf(list))));
  const status = add("status", "Show how far a batch has come", "print one line for every job");
  status.option("--failed", "show only the failed jobs, with their complete errors");
  status.action(async () => finish((await import("./status.ts")).status(flagsOf(status))));
  for (const [name, description, json] of [
    ["show", "Show a job's prompt, answer and whole error", "print the job's record"],
    ["log", "Show a job's transcript", "print one line for every event"],
    ["diff", "Show a job's whole diff", undefined],
  ] as const) {
    const command = add(name, description, json);
    command.argument("<job>", "the job's id");
    command.action(async () => finish((await import("./job.ts"))[name](`${command.args[0]}`, flagsOf(command))));
  }
  const retry = add(
    "retry",
    "Run the failed or the named jobs again, with the batch's own settings",
    "print one line for every job",
  );
  retry
    .argument("[jobs...]", "the jobs' ids (default: all that failed)")
    .option("--prompt <text>", "a new prompt for these jobs, with {variables}")
    .option("--prompt-file <file>", "read the prompt from a file, or from stdin with -")
    .option("-j, --concurrency <count>", "how many jobs run at once (default: as before)", count)
    .option("--max-cost <usd>", "a new cap for the batch, earlier runs included (default: as before)", dollars)
    .action(async () => finish((await import("./run.ts")).retry(retry.args, flagsOf(retry))));
  const push = add(
    "push",
    "Push the branches of the completed jobs that changed something",
    "print one line for every such job",
  );
  push
    .option("--pr", "also open a pull request for each, through gh")
    .option("--draft", "open draft pull requests")
    .option("-a, --agent <name>", "only this agent's jobs; a batch that compares agents needs it")
    .option("--remote <name>", "where to push (default: where git push would, or origin)")
    .option("--dry-run", "show what would be pushed and opened")
    .action(async () => finish((await import("./after.ts")).push(flagsOf(push))));
  const clean = add(
    "clean",
    "Remove the jobs' folders, but never the only copy of any work",
    "print one line for every folder",
  );
  clean.option("--dry-run", "show what would be removed");
  clean.action(async () => finish((await import("./after.ts")).clean(flagsOf(clean))));
}

/** Adds `batch` and `worker`. */
export function addBatchCommands(program: Command, finish: Finish): void {
  const batch = program
    .command("batch")
    .description("Run the jobs in a CSV or JSON Lines file. Run the same command again to resume")
    .enablePositionalOptions()
    .argument("<file>", "a job in each row: id, prompt, cwd, repo, agent, model, and values for {variables}")
    .optionsGroup("Batch:")
    .option("--prompt <text>", "the default prompt for jobs, with {variables}")
    .option("--prompt-file <file>", "read the prompt from a file, or from stdin with -")
    .option("--var <key=value>", "a default value for a {variable}; repeat for more", variable)
    .option("-j, --concurrency <count>", "how many jobs run at once (default: 4)", count)
    .option("--limit <count>", "run at most this many unfinished jobs", count)
    .option("--worktree", "give each job a copy of its repository, and commit its changes on a branch of yours")
    .option("--base <ref>", "the branch, tag or commit that the jobs' branches begin at (default: HEAD)")
    .option("--commit-message <text>", "the message of each job's commit, with {variables}")
    .option(
      "--setup <command>",
      "a shell command that prepares each job's folder, before the agent and outside the sandbox",
    )
    .option("--verify <command>", "a shell command that must pass; on failure the agent tries again")
    .option("--verify-retries <count>", "how often the agent may retry after --verify fails (default: 2)", (text) =>
      text === "0" ? 0 : count(text),
    )
    .option("--verify-timeout <seconds>", "the timeout for --verify and for --setup (default: 1800)", seconds)
    .option("--max-cost <usd>", "stop once all jobs together have cost more, earlier runs included", dollars)
    .option("--max-job-cost <usd>", "fail a job once one attempt has cost more", dollars)
    .option("--state <dir>", "the folder of the journal and the jobs' folders (default: under .reins/batches)")
    .option("--retry-failed", "run the jobs that failed again")
    .option("--dry-run", "check the file, and show what would run")
    .option("--temporal <address>", "have the workers of this Temporal server run the jobs")
    .action(async (file, flags) => finish((await import("./run.ts")).run(file, flags as BatchFlags)));
  addTemporalFlags(batch);
  addDefinitionFlags(batch);
  addSessionFlags(batch);
  addOutputFlags(batch, "print one line for every job, earlier runs' too");
  const example =
    'reins batch repos.csv --prompt "Move {package} to ESM" --mode allow-all --worktree --verify "npm test" -j 8 --max-cost 50';
  batch.addHelpText("after", `${examples([example])}\n\n${NOTES}`);
  addLifeCycle(batch, finish);

  batch
    .command("report")
    .description("Write a batch's times, costs, answers and diffs as one HTML page, or as CSV")
    .option("--state <dir>", STATE)
    .option(
      "-o, --output <file>",
      "where to write it; a name that ends in .csv gives CSV (default: report.html in the batch's folder)",
    )
    .action(async (flags) => finish((await import("./report.ts")).writeReport(flags)));

  const worker = program
    .command("worker")
    .description("Run the jobs of batches on Temporal")
    .requiredOption("--temporal <address>", "the server, as host:port")
    .option("-j, --concurrency <count>", "how many jobs run here at once (default: 4)", count)
    .option("--state <dir>", "the folder for the worker's clones (default: .reins/worker)")
    .option("--hooks <file>", "run these hooks in every job; repeat for more", collect)
    .option("--mcp-config <file>", "give every job these MCP servers; repeat for more", collect)
    .action(async (flags) => finish((await import("./run.ts")).work(flags)));
  addTemporalFlags(worker);
}
