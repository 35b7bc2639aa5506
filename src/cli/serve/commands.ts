import type { Command } from "@commander-js/extra-typings";
import { examples, type Finish } from "../help.ts";
import { addDefinitionFlags, addSessionFlags, count, dollars, variable } from "../input/flag-groups.ts";
import type { HttpFlags } from "./http.ts";
import { addHttpFlags } from "./http-flags.ts";

/** The flags that `flaggedOptions` reads. */
export function addOperatorFlags(command: Command<unknown[]>): void {
  addDefinitionFlags(command);
  command.option("--var <key=value>", "a value for a {variable} of its templates; repeat for more", variable);
  addSessionFlags(command);
  command.option("--max-cost <usd>", "stop once a session has cost more", dollars);
}

function addStdioCommands(serve: Command, finish: Finish): void {
  const acp = serve
    .command("acp")
    .description("Be an agent for an editor, over the Agent Client Protocol on stdio")
    .option("--client-mcp", "start the MCP servers that the editor names")
    .addHelpText("after", examples(["reins serve acp -a codex --mode edit --sandbox"]))
    .action(async (flags) => finish((await import("./stdio.ts")).acp(flags)));
  const mcp = serve
    .command("mcp")
    .description("Give another agent the tool `delegate`, over MCP on stdio. The mode is read-only unless you name one")
    .option("--max-depth <count>", "how many levels of delegates there may be (default: 1)", count)
    .addHelpText("after", examples(["reins mcp add codex -a claude -- reins serve mcp -a codex"]))
    .action(async (flags) => finish((await import("./stdio.ts")).mcp(flags)));
  for (const command of [acp, mcp]) addOperatorFlags(command);
}

function addHttpCommand(serve: Command, finish: Finish): void {
  const http = serve
    .command("http")
    .description("Serve web applications, over AG-UI on 127.0.0.1. Clients need the token in REINS_TOKEN")
    .addHelpText("after", examples(["reins serve http --port 8080 -a claude --allow-origin http://localhost:5173"]))
    .action(async (flags) => finish((await import("./http.ts")).serveHttp(flags as HttpFlags)));
  addHttpFlags(http);
  addOperatorFlags(http);
}

/** Adds `serve` and its protocols. */
export function addServeCommands(program: Command, finish: Finish): void {
  const serve = program.command("serve").description("Offer an agent to editors, other agents and web applications");
  addStdioCommands(serve, finish);
  addHttpCommand(serve, finish);
}
