import type { Finish, Prompt } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { providerError, replyTruncated } from "../../driver/kit/failures.ts";
import { type JsonObject, obj, str, strings } from "../../support/json.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import { failureOf, NO_LOGIN } from "./failures.ts";
import { NAMES } from "./names.ts";

/** Sends one command, and resolves with the data of its reply. */
export type Command = (type: string, fields?: JsonObject, timeoutMs?: number) => Promise<JsonObject>;

interface OpenTurn {
  done: Deferred<Finish>;
  begun: boolean;
  stopping: boolean;
  /** The requests that added text to it. */
  steering: Promise<unknown>[];
  settled?: true;
  lastMessage?: JsonObject;
}

/** Starts and stops turns. `agent_settled` ends one, and its last message tells how. */
export class Turns {
  readonly #command: Command;
  #turn: OpenTurn | undefined;
  /** Set while Pi works, whoever started it: an extension can. */
  #working: Deferred<void> | undefined;

  constructor(command: Command) {
    this.#command = command;
  }

  async ready(): Promise<void> {
    await this.#working?.promise;
  }

  async run(prompt: Prompt): Promise<Finish> {
    const turn: OpenTurn = { done: deferred(), begun: false, stopping: false, steering: [] };
    this.#turn = turn;
    const ending = await this.#runOnce(turn, prompt).catch(async (error: unknown) => {
      await this.#takeUnread(turn);
      throw error;
    });
    const unread = await this.#takeUnread(turn);
    if (ending === "interrupted" || unread.length === 0) return ending;
    return turn.stopping
      ? "interrupted"
      : this.run({ ...prompt, text: unread.join("\n\n"), images: [], expand: false });
  }

  async steer(text: string): Promise<boolean> {
    const turn = this.#turn;
    if (turn === undefined || turn.settled) return false;
    // A space keeps Pi from taking it for a command.
    const queued = this.#command("steer", { message: text.startsWith("/") ? ` ${text}` : text });
    turn.steering.push(queued);
    await queued;
    return true;
  }

  async #runOnce(turn: OpenTurn, { text, expand, images }: Prompt): Promise<Finish> {
    const wrapped = !expand && text.startsWith("/");
    const literal = `/${NAMES.literal} ${JSON.stringify([{ type: "text", text }, ...images])}`;
    try {
      const { disposition } = await this.#command(
        "prompt",
        wrapped ? { message: literal } : { message: text, images },
        UNTIMED,
      );
      if (disposition === "handled" && !wrapped) {
        // An extension took the prompt, and may not have started a run.
        const { isStreaming } = await this.#command("get_state");
        if (isStreaming !== true && !turn.begun) return "completed";
      }
      return await turn.done.promise;
    } catch (error) {
      throw error instanceof RequestError ? refusal(error.message) : error;
    }
  }

  /** Ends the run. Text that was added as it settled is still in Pi's queue, where it would wait for the next prompt. */
  async #takeUnread(turn: OpenTurn): Promise<string[]> {
    turn.settled = true;
    try {
      if (turn.steering.length === 0) return [];
      await Promise.allSettled(turn.steering);
      return strings((await this.#command("clear_queue")).steering);
    } finally {
      this.#turn = undefined;
    }
  }

  watch(frame: JsonObject): void {
    const { type } = frame;
    if (type === "agent_start") this.#working ??= deferred();
    if (type === "agent_settled") {
      this.#working?.resolve();
      this.#working = undefined;
    }
    const turn = this.#turn;
    if (turn === undefined) return;
    if (type === "agent_start") {
      turn.begun = true;
      // An abort that came before the run had nothing to act on.
      if (turn.stopping) this.#abort().catch(turn.done.reject);
    } else if (type === "message_end" && obj(frame.message).role === "assistant") {
      turn.lastMessage = obj(frame.message);
    } else if (type === "extension_error" && frame.event === "send_user_message" && !turn.begun) {
      turn.done.reject(refusal(str(frame.error) ?? ""));
    } else if (type === "agent_settled") {
      settle(turn, frame.aborted === true);
    }
  }

  async interrupt(): Promise<void> {
    if (this.#turn === undefined) return;
    this.#turn.stopping = true;
    await this.#abort();
  }

  // Queued messages outlive an abort.
  async #abort(): Promise<void> {
    await Promise.all([this.#command("clear_queue"), this.#command("abort")]);
  }
}

function settle({ done, lastMessage }: OpenTurn, aborted: boolean): void {
  const { stopReason, errorMessage } = lastMessage ?? {};
  if (aborted || stopReason === "aborted") done.resolve("interrupted");
  else if (stopReason === "stop" || stopReason === "toolUse") done.resolve("completed");
  else if (stopReason === "length") done.reject(replyTruncated());
  else if (stopReason !== "error") done.reject(new ReinsError("turn_failed", "Pi stopped without an answer."));
  else done.reject(providerError(failureOf(str(errorMessage) ?? "The model request failed.")));
}

function refusal(message: string): ReinsError {
  if (NO_LOGIN.test(message)) return providerError({ code: "auth", message });
  return new ReinsError("turn_failed", `Pi refused the prompt: ${message}`);
}
