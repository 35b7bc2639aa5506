import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as z from "zod";
import type { Authorization, Handler, HandlerOptions } from "../../core/entries/http.ts";
import { stateFolder } from "../../files/state-folder.ts";
import { obj } from "../../support/json.ts";
import { refuse, say } from "../../support/problems.ts";
import { callback, name, optionProblems, strictObject } from "../../support/schema.ts";
import { readInput } from "./input.ts";
import { Refusal } from "./refusal.ts";
import type { Run } from "./run.ts";
import { Thread } from "./thread.ts";
import { keyOf, readThread } from "./thread-file.ts";

/** How much is kept of the runs that have ended, for all owners together, in characters. */
const MOST_KEPT_OF_ENDED = 64 * 2 ** 20;
const RUN_OVERHEAD = 2048;

const limit = z.custom((value) => typeof value === "number" && value >= 1, "must be a number of 1 or more.").optional();
const optionsSchema = strictObject({
  authorize: callback,
  state: name.optional(),
  maxSessions: limit,
  maxBodyBytes: limit,
  idleSessionMs: limit,
} satisfies Record<keyof HandlerOptions, z.ZodType>);
const accessSchema = z.object({ owner: name, options: z.object({}) }, "must be { owner, options } or a Response.");

function checkAccess(access: Authorization): void {
  refuse(optionProblems(accessSchema, access, ["authorize()"]));
  const { continueLast, forkAt, fork, fallback } = access.options;
  if (
    [access.options, fallback].flat().some((one) => obj(one).resume !== undefined) ||
    continueLast ||
    fork ||
    forkAt !== undefined
  )
    refuse([say`Each thread has its own session. Leave out {resume}, {continueLast}, {fork} and {forkAt}.`]);
}

/** Makes an AG-UI endpoint. `POST` starts a run or rejoins it, `GET ?runId=` watches one, and `DELETE ?runId=` cancels it. */
export function createHandler(options: HandlerOptions): Handler {
  refuse(optionProblems(optionsSchema, options));
  const { maxSessions = 16, maxBodyBytes = 32 * 2 ** 20, idleSessionMs = 30 * 60_000 } = options;
  const state = resolve(options.state ?? join(stateFolder({ env: process.env, home: homedir() }), "http"));
  const threads = new Map<string, Thread>();
  const runs = new Map<string, Run>();
  /** Oldest first. */
  const ended = { keys: new Set<string>(), size: 0 };
  let isClosed = false;

  function makeRoom(): Promise<void> {
    const open = [...threads.values()].filter(({ takesRoom }) => takesRoom);
    if (open.length < maxSessions) return Promise.resolve();
    const [oldest] = open.filter(({ isIdle }) => isIdle).sort((a, b) => a.idleSince - b.idleSince);
    if (oldest !== undefined) return oldest.close();
    throw new Refusal("too_many_sessions", `All sessions are busy, and the limit is ${maxSessions}. Try again later.`);
  }

  function keepEnded(key: string, run: Run): void {
    ended.keys.add(key);
    ended.size += run.size + RUN_OVERHEAD;
    for (const oldKey of ended.keys) {
      if (ended.size <= MOST_KEPT_OF_ENDED || oldKey === key) return;
      const old = runs.get(oldKey) as Run;
      ended.size -= old.size + RUN_OVERHEAD;
      ended.keys.delete(oldKey);
      runs.delete(oldKey);
      old.forget();
    }
  }

  const notFound = (): Refusal =>
    new Refusal("run_not_found", "There is no such run. Runs are kept in memory, and old ones are dropped.");

  function assertOpen(): void {
    if (isClosed) throw new Refusal("server_closed", "The server is shutting down.");
  }

  async function post(request: Request, access: Authorization, lastEventId: string | null): Promise<Response> {
    const input = await readInput(request, maxBodyBytes);
    assertOpen();
    const [runKey, threadKey] = [keyOf(access.owner, input.runId), keyOf(access.owner, input.threadId)];
    const known = runs.get(runKey);
    if (known !== undefined && known.threadId !== input.threadId)
      throw new Refusal("invalid_request", "This runId belongs to another thread. Give a new run a new runId.");
    if (known !== undefined) return known.respond(lastEventId);
    // A client that rejoins must never start the turn again.
    if (lastEventId) throw notFound();

    const onEmpty = (): void => void (threads.get(threadKey) === thread && threads.delete(threadKey));
    const thread: Thread =
      threads.get(threadKey) ??
      new Thread(readThread(state, access.owner, input.threadId), { state, idleSessionMs, makeRoom, onEmpty });
    const run = thread.start(input, access.options);
    threads.set(threadKey, thread);
    runs.set(runKey, run);
    void run.ended.then(() => keepEnded(runKey, run));
    return run.respond(null);
  }

  async function route(request: Request): Promise<Response> {
    const access = await options.authorize(request);
    // A framework may have its own class of Response.
    if (typeof obj(access).status === "number" && obj(access).owner === undefined) return access as Response;
    checkAccess(access as Authorization);
    assertOpen();
    const { owner } = access as Authorization;
    const lastEventId = request.headers.get("last-event-id");
    if (request.method === "POST") return post(request, access as Authorization, lastEventId);
    if (request.method !== "GET" && request.method !== "DELETE")
      throw new Refusal("method_not_allowed", "Use POST to start a run, GET to watch one, or DELETE to cancel one.");
    const runId = new URL(request.url).searchParams.get("runId");
    if (!runId) throw new Refusal("invalid_request", "Name the run, as in ?runId=…");
    const run = runs.get(keyOf(owner, runId));
    if (run === undefined) throw notFound();
    if (request.method === "GET") return run.respond(lastEventId);
    await threads.get(keyOf(owner, run.threadId))?.cancel(runId);
    return new Response(null, { status: 204 });
  }

  return {
    fetch: (request) =>
      route(request).catch((error: unknown) => {
        if (error instanceof Refusal) return error.toResponse();
        throw error;
      }),
    async close() {
      isClosed = true;
      await Promise.all([...threads.values()].map((thread) => thread.close()));
    },
  };
}
