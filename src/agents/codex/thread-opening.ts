import type { DriverOptions } from "../../driver/contract.ts";
import { sessionInUse, sessionNotFound } from "../../driver/kit/failures.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import { dynamicTools } from "./host-tools.ts";

const NOT_FOUND = /no rollout found|invalid (thread|session) id|thread not (found|loaded)/i;
/** Codex lets only one process write to a thread (seen in 0.177.3). */
const IN_USE = /already has an active writer/;

/** Codex's record of the thread to resume or fork, if one was asked for. */
export async function storedThread(rpc: RpcPeer, { history, cwd }: DriverOptions): Promise<JsonObject | undefined> {
  if (history === undefined) return undefined;
  const threadId = history.id ?? (await latestThread(rpc, cwd));
  if (threadId === undefined) throw sessionNotFound(undefined, cwd);
  try {
    return obj((await rpc.request("thread/read", { threadId })).thread);
  } catch (error) {
    throw error instanceof RequestError && NOT_FOUND.test(error.message) ? sessionNotFound(threadId, cwd) : error;
  }
}

/** Starts, resumes or forks the session's thread, and returns Codex's reply. */
export function openThread(
  rpc: RpcPeer,
  { model, history, tools, capped }: DriverOptions,
  stored: JsonObject | undefined,
  settings: JsonObject,
): Promise<JsonObject> {
  const params = { ...settings, model };
  if (stored === undefined)
    return rpc.request(
      "thread/start",
      { ...params, dynamicTools: dynamicTools(tools), experimentalRawEvents: capped },
      UNTIMED,
    );
  const again = { ...params, threadId: stored.id, excludeTurns: true };
  if (!history?.fork) {
    return rpc.request("thread/resume", again, UNTIMED).catch((error: unknown) => {
      const isOpen = error instanceof RequestError && IN_USE.test(error.message);
      throw isOpen ? sessionInUse(`${str(stored.id)}`, "in another process of Codex") : error;
    });
  }
  // A fork would otherwise fall back to the default model.
  return rpc.request("thread/fork", { ...again, model: model ?? str(stored.model), lastTurnId: history.cut }, UNTIMED);
}

async function latestThread(rpc: RpcPeer, cwd: string): Promise<string | undefined> {
  const sourceKinds = ["cli", "vscode", "exec", "appServer"];
  const { data } = await rpc.request("thread/list", { cwd, sortKey: "updated_at", limit: 1, sourceKinds }, UNTIMED);
  return str(objects(data)[0]?.id);
}

/** Adds a message from the developer to a thread's history. */
export async function tell(rpc: RpcPeer, threadId: string, text: string): Promise<void> {
  const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text }] }];
  await rpc.request("thread/inject_items", { threadId, items });
}

/** Loads a thread again, which is the only way to change its `config`. */
export async function reloadThread(rpc: RpcPeer, threadId: string, settings: JsonObject): Promise<void> {
  // This also puts a thread with no turn on disk, without which it could not be resumed.
  await tell(rpc, threadId, "The session's permissions have changed.");
  await rpc.request("thread/unsubscribe", { threadId });
  await rpc.request("thread/resume", { ...settings, threadId, excludeTurns: true });
}

/** The sandbox and approvals that the user's settings give here. */
export async function usualPermissions(rpc: RpcPeer, { cwd, config }: JsonObject): Promise<JsonObject> {
  const probe = await rpc.request("thread/start", { cwd, config, ephemeral: true }, UNTIMED);
  await rpc.request("thread/unsubscribe", { threadId: obj(probe.thread).id });
  return probe;
}
