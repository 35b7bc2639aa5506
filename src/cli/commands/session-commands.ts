import type { Command } from "@commander-js/extra-typings";
import { examples, type Finish } from "../help.ts";
import { addOutputFlags, collect, count } from "../input/flag-groups.ts";

const load = () => import("./sessions.ts");

function addStoreFlags(command: Command<unknown[]>, json: string): void {
  command
    .option("-a, --agent <name>", "whose sessions (default: every agent's)")
    .option("--cwd <dir>", "the directory that they work in")
    .option("--config-dir <dir>", "another account's directory")
    .option("--binary <path>", "the agent's executable")
    .option("--arg <word>", "one more argument for that executable; repeat for more", collect);
  addOutputFlags(command, json);
}

/** Adds `sessions`, which reads the agents' own stores. */
export function addSessionCommands(program: Command, finish: Finish): void {
  const sessions = program.command("sessions").description("List and read the sessions that the agents have stored");
  const list = sessions
    .command("list")
    .description("List this directory's sessions, the newest first")
    .option("--limit <count>", "the most to list (default: 20)", count)
    .action(async (flags) => finish((await load()).list(flags)));
  const show = sessions
    .command("show")
    .description("Print a session's conversation")
    .argument("[id]", "the session (default: the latest in this directory)")
    .addHelpText("after", examples(["reins sessions show", "reins sessions show -a claude --json > session.json"]))
    .action(async (id, flags) => finish((await load()).show(id, flags)));
  addStoreFlags(list, "print an array");
  addStoreFlags(show, "print the transcript");
}
