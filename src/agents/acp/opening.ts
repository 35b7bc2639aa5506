import { ReinsError } from "../../core/errors.ts";
import { version } from "../../core/version.ts";
import type { DriverOptions } from "../../driver/contract.ts";
import { providerError, sessionNotFound } from "../../driver/kit/failures.ts";
import { isObject, type JsonObject, label, obj, objects, str } from "../../support/json.ts";
import { say, startFailed, unsupported } from "../../support/problems.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import { AUTH_REQUIRED, wordsOf } from "./failures.ts";

const PROTOCOL_VERSION = 1;

/** Offers neither files nor terminals, so the agent acts on the disk itself. */
export async function greet(rpc: RpcPeer): Promise<JsonObject> {
  const greeting = {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: "reins", version },
  };
  const hello = await rpc.request("initialize", greeting, UNTIMED).catch((error: unknown) => {
    if (!(error instanceof RequestError)) throw error;
    throw new ReinsError("start_failed", `The agent refused the greeting: ${wordsOf(error)}`, { cause: error });
  });
  if (hello.protocolVersion === PROTOCOL_VERSION) return hello;
  throw startFailed(
    say`The agent speaks version ${label(hello.protocolVersion)} of ACP, and reins speaks ${PROTOCOL_VERSION}. Check {binary} and {args}.`,
  );
}

function cannot(what: string): ReinsError {
  return unsupported(`This agent cannot ${what} over ACP. Start a new session.`);
}

/** The sessions of a directory, the newest first. */
export async function listedSessions(rpc: RpcPeer, cwd: string): Promise<JsonObject[]> {
  const sessions: JsonObject[] = [];
  let cursor: string | undefined;
  do {
    const page = await rpc.request("session/list", { cwd, cursor }, UNTIMED);
    sessions.push(...objects(page.sessions).filter((session) => session.cwd === cwd));
    cursor = str(page.nextCursor);
  } while (cursor !== undefined);
  const time = ({ updatedAt }: JsonObject): number => Date.parse(str(updatedAt) ?? "") || 0;
  return sessions.sort((a, b) => time(b) - time(a));
}

async function latestSession(rpc: RpcPeer, cwd: string): Promise<string> {
  const id = str((await listedSessions(rpc, cwd))[0]?.sessionId);
  if (id === undefined) throw sessionNotFound(undefined, cwd);
  return id;
}

/** Opens a new or stored session, and returns the agent's description of it with its id. */
export async function openSession(
  rpc: RpcPeer,
  hello: JsonObject,
  { cwd, history, mcpServers }: Pick<DriverOptions, "cwd" | "history"> & { mcpServers: JsonObject[] },
): Promise<JsonObject> {
  const abilities = obj(hello.agentCapabilities);
  const can = (name: string): boolean => isObject(obj(abilities.sessionCapabilities)[name]);
  const open = async (method: string, sessionId?: string): Promise<JsonObject> => {
    try {
      return await rpc.request(method, { sessionId, cwd, mcpServers }, UNTIMED);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const message = wordsOf(error);
      if (error.code === AUTH_REQUIRED) throw providerError({ code: "auth", message });
      if (sessionId === undefined) throw startFailed(`The agent opened no session: ${message}`);
      // Agents give no one code for an unknown id.
      throw new ReinsError(
        "session_not_found",
        `${sessionNotFound(sessionId, cwd).message} The agent said: ${message}`,
      );
    }
  };
  if (history === undefined) return open("session/new");
  if (history.id === undefined && !can("list")) throw cannot("list its sessions to find the latest");
  const sessionId = history.id ?? (await latestSession(rpc, cwd));
  if (history.fork && !can("fork")) throw cannot("fork a session");
  if (history.fork) return open("session/fork", sessionId);
  if (!can("resume") && abilities.loadSession !== true) throw cannot("resume a session");
  return { ...(await open(can("resume") ? "session/resume" : "session/load", sessionId)), sessionId };
}
