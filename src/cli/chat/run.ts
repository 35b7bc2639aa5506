import { realpathSync } from "node:fs";
import { capabilities, ReinsError } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import { readSource } from "../input/conversation.ts";
import { flaggedOptions, type SessionFlags } from "../input/flagged-options.ts";
import { inFlags } from "../input/in-flags.ts";
import { givenPrompt } from "../input/prompt.ts";
import { report } from "../report.ts";
import type { Outputs } from "../terminal/output.ts";
import { Person } from "../terminal/person.ts";
import { Progress } from "../terminal/progress.ts";
import { aside, showNotice } from "../terminal/views.ts";
import { takingOver } from "../terminal/wording.ts";
import { Chat } from "./chat.ts";
import { pipedLines, typedLines } from "./lines.ts";
import { Screen } from "./screen.ts";
import { completions, type Scene } from "./slash-commands.ts";

async function converse(argument: string | undefined, flags: SessionFlags, outputs: Outputs): Promise<number> {
  const { err } = outputs;
  const warn = (message: string): void => showNotice(outputs, { type: "warning", message });
  const [person, first] = [Person.at(outputs), givenPrompt(argument, flags)];
  if (first === "-")
    throw new ReinsError("invalid_options", "A chat reads its messages from stdin already. Leave out the dash.");
  const given = await flaggedOptions(flags, person);
  const history = flags.from && (await readSource(flags.from, flags.cwd, warn));
  if (history) aside(outputs, err.paint(takingOver(history), "dim"));
  const options = {
    ...given,
    snapshots: flags.snapshots ?? given.snapshots ?? flags.replay === undefined,
    ...(history && { history }),
  };
  const chat = new Chat(flags, options, async ({ agent }) => ({
    onPermission: person && ((request) => person.approve(request)),
    onQuestion:
      person && (await capabilities(agent)).questions.supported ? (request) => person.answer(request) : undefined,
  }));
  const scene: Scene = { chat, outputs, cwd: ".", changes: [], undone: [], news: [] };
  const progress = new Progress(outputs, flags.cwd ?? process.cwd());
  if (person) person.hold = () => progress.hold();
  const screen = new Screen(scene, progress, flags);
  process.on("SIGINT", () => screen.interrupt());
  process.stdout.on("error", () => process.exit(EXIT.completed));

  await screen.busy(`Starting ${options.agent}`, () =>
    chat.open().catch((error: ReinsError) => {
      const isAboutSnapshots =
        error.code === "snapshot_failed" || error.problems?.some(({ option }) => option === "snapshots");
      if (flags.snapshots || given.snapshots || !isAboutSnapshots) throw error;
      warn(`/diff and /undo are off. ${inFlags(error)}`);
      chat.options = { ...options, snapshots: false };
      return chat.open();
    }),
  );
  scene.cwd = realpathSync(options.cwd ?? ".");
  const isTyped = process.stdin.isTTY && err.isTerminal;
  const next = isTyped ? typedLines(outputs, completions) : pipedLines();
  if (isTyped)
    err.line(
      err.paint(`${options.agent}, in the mode ${chat.mode}. /help lists the commands, and Ctrl-D leaves.`, "dim"),
    );
  let images = flags.image;
  try {
    for (
      let message = first ?? (await next(`${chat.options.agent}> `));
      message !== undefined;
      message = await next(`${chat.options.agent}> `)
    ) {
      const text = message.trim();
      if (/^\/(exit|quit)$/.test(text)) break;
      if (text === "") continue;
      await screen.take(text, images);
      if (!text.startsWith("/")) images = [];
    }
  } finally {
    process.stdin.destroy();
    await chat.session?.close();
  }
  if (chat.resumeId !== undefined)
    err.line(err.paint(`To go on: reins chat -a ${chat.options.agent} --resume ${chat.resumeId}`, "dim"));
  return isTyped ? EXIT.completed : screen.exitCode;
}

/** Runs `reins chat`, and returns the exit code. */
export function chat(argument: string | undefined, flags: SessionFlags): Promise<number> {
  return report(flags, (outputs) => converse(argument, flags, outputs));
}
