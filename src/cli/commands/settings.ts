import {
  type AgentName,
  detectAgents,
  installSkill,
  type McpServer,
  mcpConfig,
  ReinsError,
  type SettingsOptions,
  type StoredMcpServer,
} from "../../index.ts";
import { EXIT, exitCodeOfFailure } from "../exit-codes.ts";
import type { SettingsFlags } from "../input/flags.ts";
import { chooseAgent, installedAgents } from "../input/session-options.ts";
import { report } from "../report.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { Person } from "../terminal/person.ts";
import { showNotice } from "../terminal/views.ts";
import { errorLine } from "../terminal/wording.ts";

type Work<Row> = (agent: AgentName, options: SettingsOptions) => Promise<Row[]>;

/** Does the work for each agent, also after one has failed, and prints the rows. `usual` gives the agents if no flag does. */
function forAgents<Row>(
  flags: SettingsFlags,
  usual: (outputs: Outputs) => Promise<AgentName[]>,
  work: Work<Row>,
  cells: (row: Row) => string[],
): Promise<number> {
  return report(flags, async (outputs) => {
    const { out, err } = outputs;
    const agents = new Set(
      (flags.agent as AgentName[] | undefined) ?? (await (flags.all ? installedAgents : usual)(outputs)),
    );
    if (flags.configDir !== undefined && agents.size > 1)
      throw new ReinsError("invalid_options", "--config-dir belongs to one agent. Name it with --agent.");
    const onWarning = (message: string): void => showNotice(outputs, { type: "warning", message });
    const rows: Row[] = [];
    let exitCode: number = EXIT.completed;
    for (const agent of agents) {
      try {
        rows.push(...(await work(agent, { configDir: flags.configDir, onWarning })));
      } catch (error) {
        if (!(error instanceof ReinsError) || (error.code === "invalid_options" && rows.length === 0)) throw error;
        err.line(errorLine(error, err));
        exitCode = exitCodeOfFailure(error);
      }
    }
    if (flags.json) out.json(rows);
    else for (const line of table(rows.map((row) => cells(row).map((cell) => out.paint(cell))))) out.line(line);
    return exitCode;
  });
}

const oneAgent = async (outputs: Outputs): Promise<AgentName[]> => [await chooseAgent({}, Person.at(outputs))];

/** A pair without a value takes it from our own environment, which keeps a secret out of the arguments. */
function pairs(texts: string[] | undefined, flag: string, separator: RegExp): Record<string, string> | undefined {
  const entries = texts?.map((text) => {
    const found = separator.exec(text);
    const value = found ? text.slice(found.index + found[0].length) : flag === "--env" ? process.env[text] : undefined;
    if (value !== undefined) return [text.slice(0, found?.index), value];
    // The text is not quoted, since it may be a secret whose name was forgotten.
    const form = flag === "--env" ? "NAME=value, or the name of a variable that is set" : '"Name: value"';
    throw new ReinsError("invalid_options", `${flag} takes ${form}.`);
  });
  return entries && Object.fromEntries(entries);
}

export function add(name: string, [command, ...args]: string[], flags: SettingsFlags): Promise<number> {
  const work: Work<{ agent: string; name: string; path: string; replaced: boolean }> = async (agent, options) => {
    const { url, bearerTokenEnvVar } = flags;
    const [env, headers] = [pairs(flags.env, "--env", /=/), pairs(flags.header, "--header", /\s*[:=]\s*/)];
    const isStdio = (command ?? env) !== undefined;
    if (isStdio === ((url ?? headers ?? bearerTokenEnvVar) !== undefined) || (command ?? url) === undefined)
      throw new ReinsError(
        "invalid_options",
        "Give either a command after --, with any --env, or --url, with any --header.",
      );
    const server = isStdio ? { command, args, env } : { url, headers, bearerTokenEnvVar };
    return [{ agent, name, ...(await mcpConfig(agent, options).add(name, server as McpServer)) }];
  };
  return forAgents(flags, oneAgent, work, ({ agent, replaced, path }) => [
    agent,
    replaced ? "replaced in" : "added to",
    path,
  ]);
}

export function remove(name: string, flags: SettingsFlags): Promise<number> {
  const work: Work<{ agent: string; name: string }> = async (agent, options) =>
    (await mcpConfig(agent, options).remove(name)) ? [{ agent, name }] : [];
  return forAgents(flags, oneAgent, work, ({ agent }) => [agent, "removed", name]);
}

export function list(flags: SettingsFlags): Promise<number> {
  const everyAgent = async (): Promise<AgentName[]> =>
    (await detectAgents({ versions: false })).map(({ agent }) => agent);
  const cells = (server: StoredMcpServer): string[] => {
    const [target, values] =
      server.type === "stdio" ? [[server.command, ...server.args], server.env] : [[server.url], server.headers];
    const words = [
      ...target,
      ...Object.entries(values).map((pair) => pair.join("=")),
      ...(server.enabled ? [] : ["(disabled)"]),
    ];
    return [server.agent, server.name, words.join(" ")];
  };
  return forAgents(
    flags,
    everyAgent,
    (agent, options) => mcpConfig(agent, options).list({ reveal: flags.reveal }),
    cells,
  );
}

export function skill(flags: SettingsFlags): Promise<number> {
  const work: Work<{ agent: string; path: string }> = async (agent, options) => [
    { agent, path: await installSkill(agent, options) },
  ];
  return forAgents(flags, installedAgents, work, ({ agent, path }) => [agent, path]);
}
