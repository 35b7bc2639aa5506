import { Command, Option } from "@commander-js/extra-typings";
import { version } from "../../index.ts";
import { count, seconds } from "../input/flag-groups.ts";

/** Claude Code's flags, so that their values can be told from the prompt. */
const PASSED_ON = {
  "": `dangerously-skip-permissions allow-dangerously-skip-permissions strict-mcp-config mcp-debug verbose chrome no-chrome
    ide bare brief disable-slash-commands no-session-persistence exclude-dynamic-system-prompt-sections`,
  "<value>": `session-id effort name system-prompt-file append-system-prompt-file agent agents setting-sources
    fallback-model remote-control-session-name-prefix plugin-dir plugin-url debug-file autocompact`,
  "[value]": "debug remote-control worktree from-pr tmux",
  "<values...>": "allowedTools allowed-tools disallowedTools disallowed-tools tools mcp-config file add-dir betas",
};
/** Those of its flags that print mode must act on itself. */
const UNDERSTOOD = {
  "": "continue fork-session replay-user-messages include-partial-messages include-hook-events",
  "<value>": "model permission-mode system-prompt append-system-prompt settings json-schema max-budget-usd",
  "[value]": "resume",
};
const SHORT: Readonly<Record<string, string>> = { continue: "c", resume: "r", name: "n", debug: "d", worktree: "w" };

export interface PtyFlags {
  print?: true;
  outputFormat?: "text" | "json" | "stream-json";
  inputFormat?: "text" | "stream-json";
  sessionJsonl?: true;
  cwd?: string;
  claudeBin?: string;
  timeout?: number;
  rawPtyLog?: string;
  wrapperDebug?: true;
  freshnessInterval?: number;
  freshnessMessage?: string;
  freshnessMaxIterations?: number;
  freshnessMaxDuration?: number;

  continue?: true;
  forkSession?: true;
  replayUserMessages?: true;
  includePartialMessages?: true;
  includeHookEvents?: true;
  model?: string;
  permissionMode?: string;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  settings?: string;
  jsonSchema?: string;
  maxBudgetUsd?: string;
  resume?: string | true;
}

export interface PtyCommandLine {
  flags: PtyFlags;
  /** Claude Code's flags, each joined to its value. */
  passedOn: string[];
  understood: string[];
  /** The words that are no flag that is known here, and those after `--`. */
  rest: string[];
  literal: string[];
}

const HELP = `
Claude Code's own flags are passed on. With -p, write one that reins does not know as --flag=value.

Examples:
  reins pty --model opus
  reins pty -p --output-format json "Why does the build fail?"

Exit codes:
  0  completed    1  failed    2  timed out    Without -p: Claude Code's own`;

function ownFlags(command: Command): void {
  command
    .optionsGroup("One run, printed from the transcript:")
    .option("-p, --print", "run the prompt and print the answer (default prompt: piped stdin)")
    .addOption(new Option("--output-format <format>", "what to print").choices(["text", "json", "stream-json"]))
    .addOption(
      new Option("--input-format <format>", "stream-json: a turn for each line").choices(["text", "stream-json"]),
    )
    .addOption(new Option("--session-jsonl", "print the transcript's new lines").conflicts(["print", "outputFormat"]))
    .option("--timeout <seconds>", "the timeout for each turn (default: 300)", seconds)
    .option("--raw-pty-log <file>", "write the terminal's bytes to a file")
    .option("--wrapper-debug", "write diagnostics and the terminal's bytes to stderr")
    .optionsGroup("Interactive use, without -p or --session-jsonl:")
    .option("--freshness-interval <seconds>", "send a message after this many idle seconds", seconds)
    .option("--freshness-message <text>", 'the message to send (default: "Please wait for further instructions.")')
    .option("--freshness-max-iterations <count>", "the maximum number of messages", count)
    .addOption(
      new Option("--freshness-max-duration <seconds>", "stop sending this many seconds after the start")
        .argParser(seconds)
        .conflicts("freshnessMaxIterations"),
    )
    .optionsGroup("Both:")
    .option("--cwd <dir>", "the directory to work in")
    .option("--claude-bin <path>", "Claude Code's executable (default: CLAUDE_BIN, or claude)");
}

/** Reads the command line of `reins pty`. Throws a CommanderError once it has printed the problem or the help. */
export function readCommandLine(args: readonly string[]): PtyCommandLine {
  const command = new Command("reins pty")
    .description("Run the interactive Claude Code in a pseudo-terminal.")
    .usage("[options] [prompt]")
    .version(version, "-v, --version")
    .exitOverride()
    .allowUnknownOption()
    .allowExcessArguments()
    .addHelpText("after", HELP);
  ownFlags(command);
  const [passedOn, understood]: [string[], string[]] = [[], []];
  for (const [table, list] of [
    [PASSED_ON, passedOn],
    [UNDERSTOOD, understood],
  ] as const) {
    for (const [arity, names] of Object.entries(table)) {
      for (const name of names.split(/\s+/)) {
        command.addOption(new Option(`${SHORT[name] ? `-${SHORT[name]}, ` : ""}--${name} ${arity}`.trim()).hideHelp());
        command.on(
          `option:${name}`,
          (value?: string | null) => void list.push(`--${name}${value == null ? "" : `=${value}`}`),
        );
      }
    }
  }
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  command.parse(args.slice(0, end), { from: "user" });
  const flags: PtyFlags = command.opts();
  const problem = misplaced(flags);
  if (problem !== undefined) command.error(`error: ${problem}`);
  return { flags, passedOn, understood, rest: command.args, literal: args.slice(end + 1) };
}

function misplaced(flags: PtyFlags): string | undefined {
  const given = (pattern: RegExp): string | undefined => {
    const key = Object.keys(flags).find((one) => pattern.test(one));
    return key && `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  };
  const prints = flags.print ?? flags.sessionJsonl;
  const rules = [
    [!flags.print && given(/^outputFormat/), "needs -p."],
    [!prints && given(/^(inputFormat|timeout|rawPtyLog|wrapperDebug)/), "needs -p or --session-jsonl."],
    [prints && given(/^freshness/), "works only in the relay, without -p and --session-jsonl."],
    [flags.freshnessInterval === undefined && given(/^freshness/), "needs --freshness-interval."],
    [flags.freshnessMessage?.trim() === "" && "--freshness-message", "cannot be empty."],
    [prints && given(/^includeHookEvents/), "is not possible: the transcript has no such events."],
    [
      prints && flags.resume === true && "--resume",
      "needs a session's id here, since nobody can choose from its list.",
    ],
  ];
  return rules.find(([flag]) => flag)?.join(" ");
}
