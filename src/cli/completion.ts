import tab from "@bomb.sh/tab/commander";
import type { Command } from "@commander-js/extra-typings";
import { agentNames } from "../index.ts";
import { MODES } from "./input/session-options.ts";

const VALUES: Readonly<Record<string, readonly string[]>> = {
  agent: agentNames,
  fallback: agentNames,
  from: agentNames,
  mode: MODES,
  effort: ["minimal", "low", "medium", "high", "xhigh", "max"],
};

/** Adds `completion`, which prints a shell's script, and the hidden `complete`, which that script calls. */
export function addCompletion(program: Command): void {
  const completion = tab(program as Parameters<typeof tab>[0], { completionCommandName: "completion" });
  // The library always tells the shell to offer no files, which many flags take (seen in 0.0.23).
  Object.defineProperty(completion, "directive", { get: () => 0, set() {} });
  program.hook("postAction", (_program, command) => {
    if (command.name() === "completion" && command.args[0] === "bash")
      process.stdout.write("complete -o default -F __reins_complete reins\n");
  });
  for (const { options } of completion.commands.values())
    for (const [name, values] of Object.entries(VALUES))
      Object.assign(options.get(name) ?? {}, {
        handler(offer: (value: string, about: string) => void) {
          for (const value of values) offer(value, "");
        },
      });
}
