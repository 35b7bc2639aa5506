import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { collectFallback, source } from "./conversation.ts";

export function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError("Write key=value.");
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`${key} is given twice.`);
  return { ...earlier, [key]: value };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function collectFile(path: string, earlier?: string[]): string[] {
  if (!existsSync(path)) throw new InvalidArgumentError("There is no such file.");
  return collect(path, earlier);
}

export function dollars(text: string): number {
  const amount = Number(text.replace(/^\$/, ""));
  if (!(amount > 0)) throw new InvalidArgumentError("Give US dollars above 0, such as 1 or 0.25.");
  return amount;
}

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0, such as 200000.");
  return Number(text);
}

/** Reads seconds, and gives milliseconds. */
export function seconds(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Give a number of seconds above 0, such as 90 or 0.5.");
  return Number(text) * 1000;
}

export function addOutputFlags(command: Command<unknown[]>, json?: string): void {
  command.optionsGroup("Output:");
  if (json !== undefined) command.option("--json", json);
  command.option("--color", "use colour even when piped").option("--no-color", "use no colour (also NO_COLOR)");
}

export function addAgentFlags(command: Command<unknown[]>): void {
  command
    .optionsGroup("Agent:")
    .option("-a, --agent <name>", "which agent; see `reins doctor` (default: REINS_AGENT, or the only one installed)")
    .option("-m, --model <name>", "which model; see `reins models`")
    .option("--cwd <dir>", "the directory to work in")
    .option("--binary <path>", "the agent's executable")
    .option("--arg <word>", "one more argument for that executable; repeat for more", collect)
    .option("--config-dir <dir>", "another account's directory of settings and credentials");
  addProfileFlags(command);
}

export function addProfileFlags(command: Command<unknown[]>): void {
  command
    .option("--profile <name>", "start Claude Code through this claudewheel profile")
    .addOption(new Option("--claude-binary <path>", "Claude Code's executable").conflicts("binary"))
    .option("--claudewheel-binary <path>", "claudewheel's executable");
}

export function addDefinitionFlags(command: Command<unknown[]>): void {
  command
    .optionsGroup("Definition:")
    .option("--agent-name <name>", "a definition in .reins/agents or .claudestream/agents")
    .option("--agent-file <path>", "a definition's file");
}

/** The flags of the sessions, which a batch shares with a turn. */
export function addSessionFlags(command: Command<unknown[]>): void {
  addAgentFlags(command);
  command
    .option("--effort <level>", "minimal, low, medium, high, xhigh or max")
    .option("--thinking", "ask the model to show its reasoning")
    .option("--no-thinking", "ask it not to")
    .option("--plans", "switch on the agent's to-do list where it is off")
    .option("--mcp-config <file>", "give it the MCP servers in a file like .mcp.json; repeat for more", collect)
    .option("-s, --system-prompt <text>", "replace the system prompt")
    .option("--append-system-prompt <text>", "add to the system prompt")
    .option("--schema <file>", "make the answer a JSON value that fits this JSON Schema")
    .option("--snapshots", "record the directory around each turn, for reins diff and reins undo")
    .option("--script <file>", "have the fake agent play this script (default with -a fake: REINS_SCRIPT)")
    .optionsGroup("Permissions:")
    .option(
      "--mode <mode>",
      "what runs without asking: read-only, ask, edit, allow-all or native (default: REINS_MODE, or ask)",
    )
    .addOption(new Option("--read-only", "the same as --mode read-only").conflicts(["mode", "skipPermissions"]))
    .addOption(new Option("--skip-permissions", "the same as --mode allow-all").conflicts("mode"))
    .option("--no-skip-permissions", "the same as --mode ask")
    .option("--allow <rule>", "run these calls without asking, such as 'bash(npm test *)'; repeat for more", collect)
    .option("--deny <rule>", "never run these calls, such as web_fetch; repeat for more", collect)
    .option("--only <rule>", "deny every other call; repeat for more", collect)
    .option("--add-dir <dir>", "another folder that counts as the working directory; repeat for more", collect)
    .option("--write-path <path>", "deny edits anywhere else; repeat for more", collect)
    .option("--hooks <file>", "run the hooks in a file of Claude Code's format, on any agent; repeat for more", collect)
    .option("--trust-project", "let the checkout's own hooks, plugins and servers run")
    .option(
      "--no-trust-project",
      "do not run the checkout's hooks, plugins and servers (the default under read-only or a sandbox)",
    )
    .option("--best-effort", "warn, rather than stop, if the agent cannot enforce a restriction")
    .optionsGroup("Sandbox (each flag switches it on):")
    .option("--sandbox", "run commands where they can write only the project, and see no secret or network")
    .option("--sandbox-write <dir>", "let commands write this folder too; repeat for more", collect)
    .option("--sandbox-deny-read <path>", "hide this file or folder too; repeat for more", collect)
    .option("--sandbox-host <host>", "let commands reach this host, or host:port; repeat for more", collect)
    .option("--sandbox-env <name>", "let commands see this secret environment variable; repeat for more", collect)
    .optionsGroup("Limits:")
    .option("--fallback <agent[:model]>", "hand over to this agent at a usage limit; repeat for more", collectFallback)
    .option("--wait-for-limit <seconds>", "with no fallback left, wait for a limit that resets this soon", seconds)
    .option("--max-total-tokens <count>", "stop once a session has used more input and output tokens", count)
    .option("--prices <file>", "a JSON file of prices, for models whose cost is not known")
    .option("--timeout <seconds>", "fail if a turn takes longer", seconds)
    .option("--idle-timeout <seconds>", "fail if the agent is silent for longer (default: 600)", seconds);
}

/** A chat reads stdin itself, so it has no flag for that. */
export function addTurnFlags(command: Command<unknown[]>, readsStdin = false): void {
  addSessionFlags(command);
  command
    .option("--max-cost <usd>", "stop once the run has cost more", dollars)
    .option("--keep-processes", "leave running what the agent started, such as a server")
    .optionsGroup("Prompt:")
    .option("--prompt <text>", "the prompt, in place of the argument")
    .option("--prompt-file <file>", "read the prompt from a file");
  if (!readsStdin) command.option("--prompt-from-stdin", "read the prompt from stdin, or append stdin to it");
  command
    .option("--image <file>", "add a PNG, JPEG, GIF or WebP image; repeat for more", collectFile)
    .option("--expand", "let the agent act on /commands and @files in the prompt")
    .optionsGroup("Session:")
    .addOption(
      new Option("--new-session", "start a new session (the default)").conflicts([
        "resume",
        "continueSession",
        "fromPr",
      ]),
    )
    .option("--resume <id>", "go on with an earlier session")
    .addOption(
      new Option("-c, --continue", "go on with the latest session in this directory").implies({
        continueSession: true,
      }),
    )
    .option("--continue-session", "the same as --continue")
    .option("--fork", "go on in a copy of that session")
    .option("--fork-at <n>", "go on in a copy that keeps only its first n turns", count)
    .addOption(
      new Option("--from <agent[:id]>", "take over a session of any agent (default: its latest in this directory)")
        .argParser(source)
        .conflicts(["history", "resume", "continueSession", "fromPr"]),
    )
    .option("--history <file>", "take over the conversation in a saved transcript, or in saved events")
    .option("--from-pr <number>", "go on with the Claude Code session linked to a pull request")
    .option("--record <file>", "write a cassette of the run")
    .option("--replay <file>", "play a cassette in the place of the agent");
}
