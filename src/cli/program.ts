import { Command, CommanderError, Option } from "@commander-js/extra-typings";
import { version } from "../index.ts";
import { addBatchCommands } from "./batch/commands.ts";
import type { TurnCommand } from "./commands/run-turn.ts";
import { addSessionCommands } from "./commands/session-commands.ts";
import { addSettingsCommands } from "./commands/settings-commands.ts";
import { EXIT } from "./exit-codes.ts";
import { adviceOn, EXIT_CODES, examples, type Finish } from "./help.ts";
import {
  addAgentFlags,
  addDefinitionFlags,
  addOutputFlags,
  addProfileFlags,
  addTurnFlags,
  seconds,
  variable,
} from "./input/flag-groups.ts";
import { addServeCommands } from "./serve/commands.ts";
import { failOnLostOutput } from "./terminal/write-errors.ts";

const PROMPT = "what the agent should do, in quotes (default, or with -: stdin)";
const DEFINITION = "its name, or the path of its file";

const FIRST_EXAMPLES = [
  'reins ask "Why does the build fail?"',
  "reins chat -a claude --mode edit",
  'reins send -a claude --fallback codex --mode edit --sandbox "Fix the failing test"',
];

const TURN_COMMANDS: Record<TurnCommand, { summary: string; json: string; examples: string[] }> = {
  ask: {
    summary: "Print the answer",
    json: "print the result object, for failures too",
    examples: [
      'reins ask "Why does the build fail?"',
      'git diff main | reins ask -a codex --read-only --prompt-from-stdin "Review this diff"',
      'reins ask --read-only --schema review.json --max-cost 1 "Review src/"',
      'reins ask -c --json "And the tests?"',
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

/** Runs the command line, and returns the exit code. A command's code is loaded only when it runs. */
export async function main(args: readonly string[]): Promise<number> {
  failOnLostOutput();
  // It has flags and exit codes of its own.
  if (args[0] === "pty") return (await import("./pty/main.ts")).pty(args.slice(1));
  let exitCode: number = EXIT.completed;
  const finish: Finish = async (running) => {
    exitCode = await running;
  };
  const program = new Command("reins")
    .description("Drive coding-agent CLIs with one command line, one policy and one kind of result.")
    .version(version, "-v, --version")
    .addOption(new Option("--compat <tool>", "print and exit as another tool does").choices(["claudestream"]))
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text + adviceOn(text)) })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("before", `${examples(FIRST_EXAMPLES).trimStart()}\n`)
    .addHelpText("after", EXIT_CODES);
  const isCompat = (): boolean => program.opts().compat !== undefined;

  program.commandsGroup("Run an agent:");
  addChat(program, finish);
  addTurnCommands(program, finish, isCompat);
  addDefinitionCommands(program, finish, isCompat);
  program
    .command("pty")
    .summary("Run the interactive Claude Code in a pseudo-terminal")
    .description("See: reins pty --help");
  program.commandsGroup("Find earlier sessions:");
  addSessionCommands(program, finish);
  program.commandsGroup("See what a turn changed:");
  addUndoCommands(program, finish);
  program.commandsGroup("Run many:");
  addBatchCommands(program, finish);
  program.commandsGroup("Serve other programs:");
  addServeCommands(program, finish);
  program.commandsGroup("See what works:");
  addInspections(program, finish);
  program.commandsGroup("Set up:");
  addSettingsCommands(program, finish);
  program.helpCommand("help [command]", "Show the help of a command");
  if (/^complet(e|ion)$/.test(args[0] ?? "")) (await import("./completion.ts")).addCompletion(program);
  else program.command("completion").argument("<shell>").description("Print the tab completion for bash, zsh or fish");

  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    exitCode = error.exitCode === 0 ? EXIT.completed : EXIT.notStarted;
  }
  return isCompat() ? (await import("./compat.ts")).compatExitCode(exitCode) : exitCode;
}

function addViewFlags(
  command: Command<unknown[]>,
  about: { json: string; examples: string[] },
  showsEvents: boolean,
): void {
  addOutputFlags(command, about.json);
  if (showsEvents) command.option("--raw", "with --json: add each event's frame, and the native events");
  command
    .option("--footer", "end with time, tokens, cost and session id on stderr (the default without --json)")
    .option("--no-footer", "leave that out")
    .addHelpText("after", `${examples(about.examples)}\n${EXIT_CODES}`);
}

function addChat(program: Command, finish: Finish): void {
  const chat = program
    .command("chat")
    .description("Talk with an agent, with /agent, /diff, /undo and more")
    .argument("[prompt]", "the first message")
    .action(async (prompt, flags) => finish((await import("./chat/run.ts")).chat(prompt, flags)));
  addDefinitionFlags(chat);
  chat.option("--var <key=value>", "a value for a {variable} of its templates; repeat for more", variable);
  addTurnFlags(chat, true);
  chat.option("--no-snapshots", "do not record the directory, which switches /diff and /undo off");
  addOutputFlags(chat);
  chat.option("--no-footer", "leave out each turn's time, tokens and cost");
  chat.addHelpText(
    "after",
    `${examples(["reins chat", "reins chat -c", "reins chat -a codex --from claude"])}\n\nIn the chat, /help lists the commands.`,
  );
}

function addTurnCommands(program: Command, finish: Finish, isCompat: () => boolean): void {
  for (const [name, about] of Object.entries(TURN_COMMANDS) as [TurnCommand, (typeof TURN_COMMANDS)[TurnCommand]][]) {
    const command = program
      .command(name)
      .description(about.summary)
      .argument("[prompt]", PROMPT)
      .action(async (prompt, flags) =>
        finish((await import("./commands/run-turn.ts")).runTurn(name, prompt, flags, { compat: isCompat() })),
      );
    addTurnFlags(command);
    addViewFlags(command, about, name === "stream" || name === "send");
  }
}

function addDefinitionCommands(program: Command, finish: Finish, isCompat: () => boolean): void {
  const load = () => import("./commands/definitions.ts");
  const agent = program.command("agent").description("Run and check the definitions in .reins/agents");
  const run = agent
    .command("run")
    .description("Run a turn with a definition's settings")
    .argument("[definition]", DEFINITION)
    .argument("[prompt]", PROMPT)
    .action(async (name, prompt, flags) => finish((await load()).run([name, prompt], flags, isCompat())));
  addDefinitionFlags(run);
  run.option("--var <key=value>", "a value for a {variable} of its templates; repeat for more", variable);
  addTurnFlags(run);
  const example = "git diff main | reins agent run review --read-only --var focus=security";
  addViewFlags(run, { json: TURN_COMMANDS.stream.json, examples: [example] }, true);

  const summaries = {
    list: "List the definitions",
    info: "Show what a definition sets",
    validate: "Check a definition, or all of them",
    migrate: "Write an .agent.json of claudestream as an .agent.toml",
  };
  for (const [name, summary] of Object.entries(summaries) as [keyof typeof summaries, string][]) {
    const command = agent.command(name).description(summary).option("--cwd <dir>", "the directory to look in");
    if (name === "list") command.action(async (flags) => finish((await load()).list(flags)));
    else
      addDefinitionFlags(
        command
          .argument("[definition]", DEFINITION)
          .action(async (word, flags) => finish((await load())[name](word, flags))),
      );
    addOutputFlags(command, "print JSON");
  }
}

function addUndoCommands(program: Command, finish: Finish): void {
  const add = (name: "diff" | "undo", summary: string): Command<[string | undefined], { cwd?: string }> =>
    program
      .command(name)
      .description(summary)
      .argument("[turn]", "its turnId (default: the latest turn here that is not undone)")
      .option("--cwd <dir>", "the directory that it ran in")
      .action(async (turn, flags) => finish((await import("./commands/undo.ts"))[name](turn, flags)));
  addOutputFlags(add("diff", "Show the changes of a turn that ran with --snapshots"), "print JSON");
  const undo = add("undo", "Put back the files that such a turn changed")
    .option("--force", "do so although they have changed since, or may not be the agent's work alone")
    .option("--redo", "take the last undo back");
  addOutputFlags(undo, "print JSON");
}

function addInspections(program: Command, finish: Finish): void {
  const inspection = (
    name: string,
    summary: string,
    run: "doctor" | "health" | "models" | "showCapabilities",
  ): Command<[]> =>
    program
      .command(name)
      .description(summary)
      .action(async (flags) => finish((await import("./commands/inspect.ts"))[run](flags)));
  const doctor = inspection("doctor", "Show which agents are installed, and whether the sandbox works", "doctor");
  const health = inspection("health", "Send one tiny prompt, to check the login and the model", "health");
  const models = inspection("models", "List the names that --model accepts", "models");
  const capabilities = inspection("capabilities", "Show what each agent can do", "showCapabilities");
  addProfileFlags(doctor);
  for (const command of [health, models]) addAgentFlags(command);
  health.option("--timeout <seconds>", "give up after this long (default: 60)", seconds);
  capabilities.option("-a, --agent <name>", "show one agent, with the reason for each gap");
  for (const command of [doctor, health, models, capabilities]) addOutputFlags(command, "print JSON");
}
