import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { editFile } from "../../files/edit-file.ts";
import { readJsonFile } from "../../files/read-json.ts";
import { invalidFile } from "../../files/read-text.ts";
import { stateFolder } from "../../files/state-folder.ts";
import { ReinsError, type SessionOptions } from "../../index.ts";
import { num, obj } from "../../support/json.ts";

const FORMAT_VERSION = 1;

/** The options that belong to one agent, and that a fallback does not inherit. */
const OF_ONE_AGENT = ["model", "native", "args", "binary", "commandPrefix", "configDir", "profile"];

/** Where a conversation goes on. After a hand-over, that is another agent's session. */
export interface Whereabouts {
  agent: string;
  sessionId: string;
}

/** The session ids that one kind of server gave to its clients, for one agent and folder. They outlast the server. */
export class SessionRecords {
  readonly #folder: string;
  readonly #scope: unknown[];

  /** `cwd` is a real path. */
  constructor(protocol: string, agent: string, cwd: string) {
    this.#folder = join(stateFolder({ env: process.env, home: homedir() }), "served");
    this.#scope = [protocol, agent, cwd];
  }

  find(id: string): Whereabouts | undefined {
    const path = this.#pathOf(id);
    if (!existsSync(path)) return undefined;
    const { formatVersion, agent, sessionId } = obj(readJsonFile(path));
    if ((num(formatVersion) ?? 0) > FORMAT_VERSION)
      throw invalidFile(path, " was written by a newer version. Update reins.");
    if (formatVersion !== FORMAT_VERSION || typeof agent !== "string" || typeof sessionId !== "string")
      throw invalidFile(path, " is not the record of a session. Start a new session.");
    return { agent, sessionId };
  }

  save(id: string, { agent, sessionId }: Whereabouts): Promise<void> {
    const record = { formatVersion: FORMAT_VERSION, agent, sessionId };
    return editFile(this.#pathOf(id), () => `${JSON.stringify(record)}\n`);
  }

  #pathOf(id: string): string {
    const key = JSON.stringify([...this.#scope, id]);
    return join(this.#folder, `${createHash("sha256").update(key).digest("hex")}.json`);
  }
}

/** The operator's options, for the one of their agents that has the session. */
export function optionsFor(options: SessionOptions, { agent }: Whereabouts): SessionOptions {
  if (agent === options.agent) return options;
  const entries = (options.fallback ?? []).map((one) => (typeof one === "string" ? { agent: one } : one));
  const place = entries.findIndex((one) => one.agent === agent);
  const entry = entries[place] as SessionOptions | undefined;
  if (entry === undefined) {
    const message = `The session was handed over to ${agent}, which is not a fallback of this server. Start a new session.`;
    throw new ReinsError("session_not_found", message);
  }
  return {
    ...options,
    ...Object.fromEntries(OF_ONE_AGENT.map((key) => [key, undefined])),
    ...entry,
    env: { ...options.env, ...entry.env },
    // As at the hand-over: the agent before it may have written this one's settings.
    trustProject: options.trustProject ?? false,
    fallback: entries.slice(place + 1),
  } as SessionOptions;
}
