import type { ReinsError } from "../../core/errors.ts";
import type { Ending, Finish, Prompt } from "../../driver/contract.ts";
import { type ProviderFailure, providerError, replyTruncated } from "../../driver/kit/failures.ts";
import { OpenTurn } from "../../driver/kit/turn.ts";
import { type JsonObject, obj, str, strings } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { Latch } from "../../support/waiting.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import { NAMES } from "./extension.ts";
import { NO_LOGIN } from "./failures.ts";

/** Sends one command, and resolves with the data of its reply. */
export type Command = (type: string, fields?: JsonObject, timeoutMs?: number) => Promise<JsonObject>;

type FailureOf = (message: string) => ProviderFailure;

class Turn extends OpenTurn {
  /** The requests that added text to it. */
  readonly steering: Promise<unknown>[] = [];
  settled = false;
  lastMessage: JsonObject = {};
}

/** Starts and stops turns. `agent_settled` ends one, and its last message tells how. */
export class Turns {
  readonly #command: Command;
  readonly #failureOf: FailureOf;
  #turn: Turn | undefined;
  /** Set while Pi works, whoever started it: an extension can. */
  readonly working = new Latch();

  constructor(command: Command, failureOf: FailureOf) {
    this.#failureOf = failureOf;
    this.#command = command;
  }

  async run(prompt: Prompt): Promise<Finish> {
    const turn = new Turn();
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

  async #runOnce(turn: Turn, { text, expand, images }: Prompt): Promise<Finish> {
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
      return await turn.ended;
    } catch (error) {
      throw error instanceof RequestError ? refusal(error.message) : error;
    }
  }

  /** Ends the run. Text that was added as it settled is still in Pi's queue, where it would wait for the next prompt. */
  async #takeUnread(turn: Turn): Promise<string[]> {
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
    if (type === "agent_start" || type === "agent_settled") this.working.set(type === "agent_start");
    const turn = this.#turn;
    if (turn === undefined) return;
    if (type === "agent_start") {
      turn.begun = true;
      // An abort that came before the run had nothing to act on.
      if (turn.stopping) this.#abort().catch(turn.end);
    } else if (type === "message_end" && obj(frame.message).role === "assistant") {
      turn.lastMessage = obj(frame.message);
    } else if (type === "extension_error" && frame.event === "send_user_message" && !turn.begun) {
      turn.end(refusal(str(frame.error) ?? ""));
    } else if (type === "agent_settled") {
      turn.end(frame.aborted === true ? "interrupted" : endingOf(turn.lastMessage, this.#failureOf));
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

function endingOf({ stopReason, errorMessage }: JsonObject, failureOf: FailureOf): Ending {
  if (stopReason === "aborted") return "interrupted";
  if (stopReason === "stop" || stopReason === "toolUse") return "completed";
  if (stopReason === "length") return replyTruncated();
  if (stopReason !== "error") return turnFailed("Pi stopped without an answer.");
  return providerError(failureOf(str(errorMessage) ?? "The model request failed."));
}

function refusal(message: string): ReinsError {
  if (NO_LOGIN.test(message)) return providerError({ code: "auth", message });
  return turnFailed(`Pi refused the prompt: ${message}`);
}
