import { type Command, Option } from "@commander-js/extra-typings";
import { examples, type Finish } from "../help.ts";
import { addOutputFlags, collect } from "../input/flag-groups.ts";
import type { SettingsFlags } from "../input/flags.ts";

const load = () => import("./settings.ts");

function addTargetFlags(command: Command<unknown[]>, usual: string): void {
  command
    .option("-a, --agent <name>", `the agent whose settings to use; repeat for more (default: ${usual})`, collect)
    .addOption(new Option("--all", "every installed agent").conflicts("agent"))
    .option("--config-dir <dir>", "another account's configuration directory");
  addOutputFlags(command, "print JSON");
}

/** Adds `mcp` and `skill`, which change the agents' own settings. */
export function addSettingsCommands(program: Command, finish: Finish): void {
  const usual = "REINS_AGENT, or the only one installed";
  const mcp = program.command("mcp").description("Add, remove and list the MCP servers in the agents' own settings");
  const add = mcp
    .command("add")
    .description("Add a server, or replace the server of that name")
    .argument("<name>")
    .argument("[command...]", "after --: the program to start, and its arguments")
    .option(
      "--env <NAME=value>",
      "an environment variable for the server; NAME alone copies your value; repeat for more",
      collect,
    )
    .option("--url <url>", "the address of an HTTP server, in place of a command")
    .option("--header <text>", '"Name: value"; repeat for more', collect)
    .option("--bearer-token-env-var <name>", "the environment variable that holds the server's bearer token")
    .addHelpText(
      "after",
      examples([
        "reins mcp add docs --all --env DOCS_TOKEN -- node /opt/docs-server.mjs",
        "reins mcp add tracker -a codex --url https://example.com/mcp --bearer-token-env-var TRACKER_TOKEN",
      ]),
    )
    .action(async (name, command, flags) => finish((await load()).add(name, command, flags as SettingsFlags)));
  const remove = mcp
    .command("remove")
    .description("Remove a server")
    .argument("<name>")
    .action(async (name, flags) => finish((await load()).remove(name, flags)));
  const list = mcp
    .command("list")
    .description("List the servers, without starting them")
    .option("--reveal", "show the values of headers and environment variables")
    .action(async (flags) => finish((await load()).list(flags)));
  const install = program
    .command("skill")
    .description("Teach the agents to hand work to each other")
    .command("install")
    .description("Copy the skill into each agent's skills folder")
    .action(async (flags) => finish((await load()).skill(flags)));
  addTargetFlags(add, usual);
  addTargetFlags(remove, usual);
  addTargetFlags(list, "all");
  addTargetFlags(install, "every installed agent");
}
