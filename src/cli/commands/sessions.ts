import {
  type AgentName,
  detectAgents,
  type ListSessionsOptions,
  listSessions,
  ReinsError,
  readSession,
  type Transcript,
} from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import type { AgentFlags } from "../input/flags.ts";
import { report } from "../report.ts";
import { showConversation } from "../terminal/conversation.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { showNotice } from "../terminal/views.ts";
import { minuteOf } from "../terminal/wording.ts";

const USUAL_LIMIT = 20;

function optionsOf({ agent, cwd, configDir, binary, arg }: AgentFlags, outputs: Outputs): ListSessionsOptions {
  const onWarning = (message: string): void => showNotice(outputs, { type: "warning", message });
  return { agent: agent as AgentName | undefined, cwd, configDir, binary, args: arg, onWarning };
}

export function list(flags: AgentFlags & { limit?: number }): Promise<number> {
  return report(flags, async (outputs) => {
    const { out, err } = outputs;
    const { limit = USUAL_LIMIT } = flags;
    const found = await listSessions({ ...optionsOf(flags, outputs), limit: Math.min(limit + 1, 2 ** 31) });
    const entries = found.slice(0, limit);
    const rows = entries.map(({ updatedAt, agent, id, title }) => [
      out.paint(minuteOf(updatedAt), "dim"),
      ...[agent, id, title].map((cell) => out.paint(cell)),
    ]);
    if (flags.json) out.json(entries);
    else if (entries.length === 0) err.line("There are no sessions in this directory.");
    else for (const line of table(rows)) out.line(line);
    if (found.length > limit) err.line(err.paint("There are older sessions. Raise --limit to see them.", "dim"));
    return EXIT.completed;
  });
}

/** Looks for a session in the store of one agent after another. */
async function readAnywhere(id: string, options: ListSessionsOptions): Promise<Transcript> {
  for (const { agent } of await detectAgents({ versions: false })) {
    try {
      return await readSession({ agent, id }, options);
    } catch (error) {
      if (!(error instanceof ReinsError) || error.code === "invalid_options") throw error;
      if (error.code !== "session_not_found" && error.code !== "binary_not_found") options.onWarning?.(error.message);
    }
  }
  throw new ReinsError("session_not_found", `No agent has a session "${id}". See: reins sessions list`);
}

async function chosen(id: string | undefined, options: ListSessionsOptions): Promise<Transcript> {
  const { agent, configDir, binary, args } = options;
  if (id !== undefined && agent !== undefined) return readSession({ agent, id }, options);
  // With a flag that belongs to one agent, the listing says that none was named.
  if (id !== undefined && (configDir ?? binary ?? args) === undefined) return readAnywhere(id, options);
  const [latest] = await listSessions({ ...options, limit: 1 });
  if (latest !== undefined) return readSession(latest);
  throw new ReinsError("session_not_found", "There are no sessions in this directory. Give an id, or --cwd.");
}

export function show(id: string | undefined, flags: AgentFlags): Promise<number> {
  return report(flags, async (outputs) => {
    const transcript = await chosen(id, optionsOf(flags, outputs));
    await (flags.json ? printJson : showConversation)(transcript, outputs);
    return EXIT.completed;
  });
}

/** An event at a time, since a whole transcript may be longer than a string can be. */
async function printJson({ turns, ...rest }: Transcript, { out }: Outputs): Promise<void> {
  out.write(`${out.asJson(rest).slice(0, -1)},"turns":[`);
  for (const [index, { prompt, events }] of turns.entries()) {
    out.write(`${index > 0 ? "," : ""}{"prompt":${out.asJson(prompt)},"events":[`);
    for (const [at, event] of events.entries()) {
      out.write(`${at > 0 ? "," : ""}${out.asJson(event)}`);
      await out.drained();
    }
    out.write("]}");
  }
  out.write("]}\n");
}
