import type { Command } from "@commander-js/extra-typings";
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
import { examples, type Finish } from "../help.ts";

const STATE = "the batch's folder (default: the latest under .reins/batches)";

function addTemporalFlags(command: Command<unknown[]>): void {
  command
    .option("--namespace <name>", "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option("--task-queue <name>", "its task queue (default: reins)");
}

/** Adds `batch` and `worker`. */
export function addBatchCommands(program: Command, finish: Finish): void {
  const batch = program
    .command("batch")
    .description("Run the jobs in a CSV or JSON Lines file. Run it again to go on after a stop")
    .enablePositionalOptions()
    .argument("<file>", "a job in each row: id, prompt, cwd, repo, agent, model, and values for {variables}")
    .optionsGroup("Batch:")
    .option("--prompt <text>", "the prompt of the jobs that have none, with {variables}")
    .option("--var <key=value>", "a value for the jobs that have none; repeat for more", variable)
    .option("-j, --concurrency <count>", "how many jobs run at once (default: 4)", count)
    .option("--worktree", "give each job a git worktree and a branch, and commit its changes there")
    .option("--verify <command>", "a shell line that must succeed after each job; a failure goes back to the agent")
    .option("--verify-retries <count>", "how often it goes back (default: 2)", (text) =>
      text === "0" ? 0 : count(text),
    )
    .option("--verify-timeout <seconds>", "how long it may take (default: 1800)", seconds)
    .option("--max-cost <usd>", "stop once all jobs together have cost more, earlier runs included", dollars)
    .option("--max-job-cost <usd>", "fail a job once one attempt has cost more", dollars)
    .option("--state <dir>", "the folder of the journal and the worktrees (default: under .reins/batches)")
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
  batch.addHelpText("after", `${examples([example])}\n\nThe exit code is 0 only if every job has completed.`);

  const status = batch
    .command("status")
    .description("Show how far a batch has come")
    .option("--state <dir>", STATE)
    .action(async (flags) => finish((await import("./journal.ts")).status(flags)));
  addOutputFlags(status, "print one line for every job");
  batch
    .command("report")
    .description("Write a batch's times, costs, answers and diffs as one HTML page")
    .option("--state <dir>", STATE)
    .option("-o, --output <file>", "where to write it (default: report.html in the batch's folder)")
    .action(async (flags) => finish((await import("./journal.ts")).writeReport(flags)));

  const worker = program
    .command("worker")
    .description("Run the jobs of batches on Temporal")
    .requiredOption("--temporal <address>", "the server, as host:port")
    .option("-j, --concurrency <count>", "how many jobs run here at once (default: 4)", count)
    .option("--state <dir>", "the folder of its clones (default: .reins/worker)")
    .option("--hooks <file>", "run these hooks in every job; repeat for more", collect)
    .option("--mcp-config <file>", "give every job these MCP servers; repeat for more", collect)
    .action(async (flags) => finish((await import("./run.ts")).work(flags)));
  addTemporalFlags(worker);
}
