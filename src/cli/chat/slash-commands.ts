import { agentNames, type PermissionMode, ReinsError, type Turn, undoTurn } from "../../index.ts";
import { dollars } from "../../support/figures.ts";
import { MODES } from "../input/session-options.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { showNotice } from "../terminal/views.ts";
import { paintPatch, shortPath } from "../terminal/wording.ts";
import type { Chat } from "./chat.ts";

/** What a command acts on. */
export interface Scene {
  chat: Chat;
  outputs: Outputs;
  cwd: string;
  /** The turns that changed files, each with the session that ran it. The last is the latest. */
  changes: { turn: Turn; sessionId: string }[];
  undone: Scene["changes"];
  /** What the agent must hear with its next prompt. */
  news: string[];
}

interface SlashCommand {
  usage: string;
  about: string;
  /** The values of its first word, for completion. */
  choices?: readonly string[];
  /** Resolves with a line to show. */
  run(scene: Scene, ...words: string[]): Promise<string | undefined>;
}

function latestIn(list: Scene["changes"], { chat }: Scene, none: string): Scene["changes"][number] {
  if (!chat.options.snapshots)
    throw new ReinsError("invalid_options", "This chat takes no snapshots, so it has no diff or undo.");
  const latest = list.at(-1);
  if (latest === undefined) throw new ReinsError("turn_not_found", none);
  return latest;
}

async function takeBack(scene: Scene, redo: boolean, word: string | undefined): Promise<string> {
  const { chat, outputs, cwd } = scene;
  if (word !== undefined && !/^(--)?force$/.test(word))
    throw new ReinsError("invalid_options", 'The only word that it takes is "force".');
  const [from, to] = redo ? [scene.undone, scene.changes] : [scene.changes, scene.undone];
  const change = latestIn(from, scene, redo ? "No turn has been undone." : "No turn is left that changed a file.");
  const onWarning = (message: string): void => showNotice(outputs, { type: "warning", message });
  const paths = await undoTurn({ cwd, turnId: change.turn.id, force: word !== undefined, redo, onWarning });
  to.push(...from.splice(-1));
  const names = paths.map((path) => shortPath(path, cwd)).join(", ");
  const note = `I have ${redo ? "brought back" : "undone"} the changes of an earlier turn to these files: ${names}`;
  chat.memory.note(note);
  // A session hears of its own turns' undoing from reins.
  if (change.sessionId !== chat.session?.id) scene.news.push(note);
  return `${redo ? "Brought back" : "Put back"} ${names || "nothing"}.`;
}

export const COMMANDS: Readonly<Record<string, SlashCommand>> = {
  agent: {
    usage: "[NAME [MODEL]]",
    about: "go on with another agent, whose vendor then receives the conversation",
    choices: agentNames,
    async run({ chat, news }, agent?: string, model?: string) {
      if (agent !== undefined) {
        await chat.switchTo(agent, model);
        news.length = 0;
      }
      return `The agent is ${chat.options.agent}.`;
    },
  },
  model: {
    usage: "[NAME]",
    about: "show or change the model",
    async run({ chat }, model?: string) {
      if (model !== undefined) await chat.setModel(model);
      return `The model is ${chat.model ?? chat.options.model ?? "the agent's default"}.`;
    },
  },
  mode: {
    usage: "[MODE]",
    about: `show or change what runs without asking: ${MODES.join(", ")}`,
    choices: MODES,
    async run({ chat }, mode?: string) {
      if (mode !== undefined) await chat.setMode(mode as PermissionMode);
      return `The mode is ${chat.mode}.`;
    },
  },
  diff: {
    usage: "",
    about: "show the latest turn's changes, which /undo would take back",
    async run(scene) {
      const { out } = scene.outputs;
      out.line(
        paintPatch(await latestIn(scene.changes, scene, "No turn is left that changed a file.").turn.diff(), out),
      );
      return undefined;
    },
  },
  undo: {
    usage: "[force]",
    about: "put back the files of the latest turn that changed any",
    run: (scene, word) => takeBack(scene, false, word),
  },
  redo: { usage: "[force]", about: "take the last /undo back", run: (scene, word) => takeBack(scene, true, word) },
  cost: {
    usage: "",
    about: "show what the chat has used, over all its agents",
    async run({ chat }) {
      const { costUsd, inputTokens, outputTokens } = chat.spent;
      const tokens = `${inputTokens.toLocaleString("en-US")} tokens in, ${outputTokens.toLocaleString("en-US")} out`;
      return costUsd === undefined ? `${tokens}.` : `${dollars(costUsd)} at list prices, for ${tokens}.`;
    },
  },
  help: {
    usage: "",
    about: "show this list",
    async run({ outputs: { out } }) {
      const rows = Object.entries(COMMANDS).map(([name, { usage, about }]) => [`/${name} ${usage}`, about]);
      for (const line of table([...rows, ["/exit", "leave, as Ctrl-D does"]])) out.line(line);
      return "Ctrl-C interrupts a turn. End a line with \\ to write another. Begin with // to send a slash.";
    },
  },
};

/** Every command, and each with each of its choices. */
export function completions(): string[] {
  const lines = Object.entries(COMMANDS).flatMap(
    ([name, { choices }]) => choices?.map((one) => `/${name} ${one}`) ?? `/${name}`,
  );
  return [...lines, "/exit"];
}
