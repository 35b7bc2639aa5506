import { InvalidArgumentError } from "@commander-js/extra-typings";
import { type AgentName, listSessions, ReinsError, readSession, type Transcript } from "../../index.ts";
import { inFlags } from "./in-flags.ts";

/** Splits `AGENT[:REST]`. A model's name may have colons of its own. */
function agentAnd(text: string, rest: string): [agent: string, rest: string | undefined] {
  const [, agent, more] = /^([^:]+)(?::(.+))?$/s.exec(text) ?? [];
  if (agent === undefined) throw new InvalidArgumentError(`Write AGENT or AGENT:${rest}, such as codex.`);
  return [agent, more];
}

export interface FallbackFlag {
  agent: string;
  model: string | undefined;
}

export function collectFallback(text: string, earlier: FallbackFlag[] = []): FallbackFlag[] {
  const [agent, model] = agentAnd(text, "MODEL");
  if (agent.includes(",")) throw new InvalidArgumentError("Give one agent, and repeat the flag for more.");
  return [...earlier, { agent, model }];
}

export interface SourceFlag {
  agent: string;
  id: string | undefined;
}

export function source(text: string): SourceFlag {
  const [agent, id] = agentAnd(text, "ID");
  return { agent, id };
}

/** The library calls the name `agent`, which on the command line would point at `--agent`. */
function blameFrom(error: unknown): never {
  const problem = error instanceof ReinsError ? error.problems?.find(({ option }) => option === "agent") : undefined;
  if (problem === undefined) throw error;
  const advice = "For a specific session, give --from AGENT:ID. For a saved transcript, give --history FILE.";
  throw new ReinsError("invalid_options", `${inFlags(problem, { agent: "--from" })} ${advice}`);
}

/** The session that `--from` names. It is looked for in the user's usual account, since `--config-dir` is the taker's. */
export async function readSource(
  from: SourceFlag,
  cwd: string | undefined,
  onWarning: (message: string) => void,
): Promise<Transcript> {
  const options = { agent: from.agent as AgentName, cwd, onWarning };
  const id = from.id ?? (await listSessions({ ...options, limit: 1 }).catch(blameFrom))[0]?.id;
  if (id !== undefined) return readSession({ ...options, id }).catch(blameFrom);
  const message = `${from.agent} has no session in this directory. Give --from ${from.agent}:ID, or --cwd.`;
  throw new ReinsError("session_not_found", message);
}
