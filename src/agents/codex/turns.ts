import type { ReinsError } from "../../core/types.ts";
import type { Ending, Finish } from "../../driver/contract.ts";
import { OpenTurn } from "../../driver/kit/turn.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import { deferred } from "../../support/waiting.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import type { Thread, Threads } from "./threads.ts";

class Turn extends OpenTurn {
  /** How the session's own thread ended it. */
  ending?: Ending;
  readonly started = deferred();
}

/** Starts and stops turns. One is over when the session's thread and every subagent's have finished. */
export class Turns {
  readonly #rpc: RpcPeer;
  readonly #threads: Threads;
  readonly #explain: (error: JsonObject) => ReinsError;
  #turn: Turn | undefined;

  constructor(rpc: RpcPeer, threads: Threads, explain: (error: JsonObject) => ReinsError) {
    this.#rpc = rpc;
    this.#threads = threads;
    this.#explain = explain;
  }

  get running(): boolean {
    return this.#turn !== undefined;
  }

  async run(params: JsonObject): Promise<Finish> {
    const turn = new Turn();
    this.#turn = turn;
    try {
      await this.#rpc.request("turn/start", { ...params, threadId: this.#threads.mainId }, UNTIMED);
      return await turn.ended;
    } finally {
      turn.started.resolve();
      this.#turn = undefined;
    }
  }

  async steer(text: string): Promise<boolean> {
    await this.#turn?.started.promise;
    const { id: threadId, turnId: expectedTurnId } = this.#threads.get();
    if (expectedTurnId === undefined) return false;
    try {
      await this.#rpc.request("turn/steer", { threadId, expectedTurnId, input: [{ type: "text", text }] });
      return true;
    } catch (error) {
      // The turn has just ended, or is at a step that takes no input.
      if (error instanceof RequestError) return false;
      throw error;
    }
  }

  /** Sees each notification after the decoder has. */
  watch(method: string, params: JsonObject): void {
    const turn = this.#turn;
    if (turn === undefined) return;
    const thread = this.#threads.get(str(params.threadId));
    if (method === "turn/started" && thread.id === this.#threads.mainId) turn.started.resolve();
    // A turn can only be interrupted once it has started.
    if (method === "turn/started" && turn.stopping) this.#stop(thread);
    if (method === "thread/closed") Object.assign(thread, { turnId: undefined, expected: false });
    else if (method !== "turn/completed") return;
    if (method === "turn/completed" && thread.id === this.#threads.mainId) {
      const { status, error } = obj(params.turn);
      turn.ending = status === "completed" || status === "interrupted" ? status : this.#explain(obj(error));
      if (typeof turn.ending !== "string") this.#stopAll(turn);
    }
    if (turn.ending !== undefined && !this.#threads.busy) turn.end(turn.ending);
  }

  /** An interrupt leaves commands running, so this turn's are ended after it. Those of earlier turns stay. */
  async interrupt(): Promise<void> {
    const turn = this.#turn;
    if (turn === undefined) return;
    this.#stopAll(turn);
    await turn.ended.catch(() => {});
    await Promise.all(
      this.#threads.all.filter(({ commands }) => commands.size > 0).map((thread) => this.#endCommands(thread)),
    );
  }

  #stopAll(turn: Turn): void {
    turn.stopping = true;
    for (const thread of this.#threads.all) this.#stop(thread);
  }

  #stop({ id: threadId, turnId }: Thread): void {
    // It is an error if the turn has just ended by itself.
    if (turnId !== undefined) this.#rpc.request("turn/interrupt", { threadId, turnId }).catch(() => {});
  }

  async #endCommands({ id: threadId, commands }: Thread): Promise<void> {
    const { data } = await this.#rpc.request("thread/backgroundTerminals/list", { threadId });
    for (const { itemId, processId } of objects(data)) {
      if (commands.has(str(itemId) ?? ""))
        await this.#rpc.request("thread/backgroundTerminals/terminate", { threadId, processId });
    }
  }
}
