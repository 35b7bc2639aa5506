import { type AgentDefinition, listAgents, loadAgent, migrateAgent, ReinsError } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import type { DefinitionFlags, TurnFlags } from "../input/flags.ts";
import { report } from "../report.ts";
import { table } from "../terminal/output.ts";
import { showNotice } from "../terminal/views.ts";
import { brief } from "../terminal/wording.ts";

/** The one definition that the argument or a flag names. */
function namedDefinition(argument: string | undefined, { agentName, agentFile }: DefinitionFlags): string {
  const [first, ...others] = [argument, agentName, agentFile].filter((one) => one !== undefined);
  if (first !== undefined && others.length === 0) return first;
  throw new ReinsError("invalid_options", "Name one definition: by the argument, --agent-name or --agent-file.");
}

/** The definition that a command is to run. The command line has no handlers to give its tools. */
export async function runnableDefinition(
  argument: string | undefined,
  flags: DefinitionFlags,
): Promise<AgentDefinition> {
  const definition = await loadAgent(namedDefinition(argument, flags), { cwd: flags.cwd });
  if (definition.tools.length === 0) return definition;
  const cure = "Their handlers come from a program: run it with loadAgent().";
  throw new ReinsError("unsupported", `${definition.path} has tools (${definition.tools.join(", ")}). ${cure}`);
}

/** Like `stream`, but a checked answer is printed as its value. */
export function run(
  words: (string | undefined)[],
  flags: TurnFlags & DefinitionFlags,
  compat: boolean,
): Promise<number> {
  return report(flags, async () => {
    const byFlag = (flags.agentName ?? flags.agentFile) !== undefined && words[1] === undefined;
    const [name, prompt] = byFlag ? [undefined, words[0]] : words;
    const definition = await runnableDefinition(name, flags);
    const command = (definition.output ?? flags.schema) !== undefined && !flags.json ? "ask" : "stream";
    return (await import("./run-turn.ts")).runTurn(command, prompt, flags, { compat, definition });
  });
}

export function list(flags: DefinitionFlags): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const all = await listAgents({ cwd: flags.cwd });
    const rows = all.map(({ name, version = "", description = "" }) => [name, version, brief(description, 100)]);
    if (flags.json) out.json(all);
    else if (all.length === 0) err.line("There are no definitions in .reins/agents.");
    else for (const line of table(rows.map((row) => row.map((cell) => out.paint(cell))))) out.line(line);
    return EXIT.completed;
  });
}

export function info(argument: string | undefined, flags: DefinitionFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const definition = await loadAgent(namedDefinition(argument, flags), { cwd: flags.cwd });
    const { options, permissions, output, ...facts } = definition;
    const rows = Object.entries({ ...facts, ...permissions, output: output && "checked against a schema" }).flatMap(
      ([key, value]) => {
        const text = Array.isArray(value) ? value.join(", ") || "(none)" : value;
        return text === undefined ? [] : [[out.paint(key, "dim"), out.paint(String(text))]];
      },
    );
    if (flags.json) out.json(definition);
    else for (const line of table(rows)) out.line(line);
    return EXIT.completed;
  });
}

/** With no definition named, it checks them all. */
export function validate(argument: string | undefined, flags: DefinitionFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const { cwd, agentName, agentFile } = flags;
    const checked: AgentDefinition[] =
      (argument ?? agentName ?? agentFile) === undefined
        ? await listAgents({ cwd })
        : [await loadAgent(namedDefinition(argument, flags), { cwd })];
    if (checked.length === 0)
      throw new ReinsError("invalid_file", "There are no definitions in .reins/agents to check.");
    if (flags.json) out.json(checked);
    else for (const { path } of checked) out.line(`${out.paint("✓", "green")} ${out.paint(path)}`);
    return EXIT.completed;
  });
}

export function migrate(argument: string | undefined, flags: DefinitionFlags): Promise<number> {
  return report(flags, async (outputs) => {
    const migrated = await migrateAgent(namedDefinition(argument, flags), { cwd: flags.cwd });
    for (const message of migrated.warnings) showNotice(outputs, { type: "warning", message });
    if (flags.json) outputs.out.json(migrated);
    else outputs.out.line(outputs.out.paint(migrated.path));
    return EXIT.completed;
  });
}
