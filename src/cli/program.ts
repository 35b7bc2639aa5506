import { Command, CommanderError } from "@commander-js/extra-typings";
import { version } from "../index.ts";
import { EXIT } from "./exit-codes.ts";
import { type AgentFlags, addAgentFlags, addOutputFlags, addTurnFlags, seconds, type TurnFlags } from "./flags.ts";
import type { TurnCommand } from "./run-turn.ts";

const TURN_COMMANDS: Record<TurnCommand, { summary: string; json: string; examples: string[] }> = {
  ask: {
    summary: "Print the answer",
    json: "print the result object, for failures too",
    examples: [
      'reins ask "Why does the build fail?"',
      'git diff main | reins ask -a codex --read-only --prompt-from-stdin "Review this diff"',
      'reins ask --read-only --schema review.json --max-cost 1 "Review src/"',
      'reins ask --continue-session --json "And the tests?"',
    ],
  },
  stream: {
    summary: "Print the text as it arrives, and the activity on stderr",
    json: "print one event a line",
    examples: ['reins stream "Explain this repository"', 'reins stream --json "List the TODOs" | jq -r .type'],
  },
  send: {
    summary: "Show the whole turn: thinking, tool calls, diffs and decisions",
    json: "print one event a line",
    examples: ["reins send --mode edit --allow 'bash(npm test *)' \"Fix the failing test\""],
  },
  events: {
    summary: "Print the agent's own frames, unchanged",
    json: "leave out the footer; the frames are JSON already",
    examples: ['reins events -a claude "Say hello" > frames.jsonl'],
  },
};

const EXIT_CODES = `
Exit codes:
  0  completed            3    completed, but a call needed approval and nobody was there
  1  failed               75   try again later
  2  nothing was started  124  timed out    130  interrupted`;

function examples(lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** Runs the command line, and returns the exit code. A command's code is loaded only when it runs. */
export async function main(args: readonly string[]): Promise<number> {
  let exitCode: number = EXIT.completed;
  // A reader that has left, as with `| head`, is no error.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // It has flags and exit codes of its own.
  if (args[0] === "pty") return (await import("./pty/main.ts")).pty(args.slice(1));
  const program = new Command("reins")
    .description("Drive coding-agent CLIs with one command line, one policy and one kind of result.")
    .version(version, "-v, --version")
    .exitOverride()
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText(
      "after",
      `${examples(["reins doctor", ...TURN_COMMANDS.ask.examples.slice(0, 2), ...TURN_COMMANDS.send.examples])}\n${EXIT_CODES}`,
    );

  program.commandsGroup("Run a turn:");
  for (const [name, about] of Object.entries(TURN_COMMANDS) as [TurnCommand, (typeof TURN_COMMANDS)[TurnCommand]][]) {
    const command = program
      .command(name)
      .description(about.summary)
      .argument("[prompt]", "what the agent should do, in quotes (default: piped stdin)");
    addTurnFlags(command);
    addOutputFlags(command, about.json);
    if (name === "stream" || name === "send")
      command.option("--raw", "with --json: add each event's frame, and the native events");
    command
      .option("--footer", "end with time, tokens, cost and session id on stderr (the default without --json)")
      .option("--no-footer", "leave that out")
      .addHelpText("after", `${examples(about.examples)}\n${EXIT_CODES}`)
      .action(async (prompt, flags) => {
        exitCode = await (await import("./run-turn.ts")).runTurn(name, prompt, flags as TurnFlags);
      });
  }

  program
    .command("pty")
    .summary("Run the interactive Claude Code in a pseudo-terminal")
    .description("See: reins pty --help");

  program.commandsGroup("See what works:");
  const inspection = (
    name: string,
    summary: string,
    run: "doctor" | "health" | "models" | "showCapabilities",
  ): Command<[]> =>
    program
      .command(name)
      .description(summary)
      .action(async (flags) => {
        exitCode = await (await import("./inspect.ts"))[run](flags as AgentFlags);
      });
  const doctor = inspection("doctor", "Show which agents are installed, and how to install the others", "doctor");
  const health = inspection("health", "Send one tiny prompt, to check the login and the model", "health");
  const models = inspection("models", "List the names that --model accepts", "models");
  const capabilities = inspection("capabilities", "Show what each agent can do", "showCapabilities");
  for (const command of [health, models]) addAgentFlags(command);
  health.option("--timeout <seconds>", "give up after this long (default: 60)", seconds);
  capabilities.option("-a, --agent <name>", "show one agent, with the reason for each gap");
  for (const command of [doctor, health, models, capabilities]) addOutputFlags(command, "print JSON");

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? EXIT.completed : EXIT.notStarted;
  }
  return exitCode;
}
