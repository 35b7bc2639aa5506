import { ReinsError } from "../../core/errors.ts";
import type { Ending, Finish, Host, Prompt, Terminal } from "../../driver/contract.ts";
import { type JsonObject, obj, textOf } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import { difference, isCommand, KEYS, keysFor, keysToClear, refusal } from "./input-box.ts";
import { endingIn } from "./records.ts";
import { quoted } from "./screens.ts";
import type { Watch } from "./watch.ts";

/** How long the input box has to submit a prompt, and for each character more. */
const DELIVERY_MS = { least: 10_000, each: 0.2 };
/** A dialog shows while its hook is asked. One that stays for this long beyond that has no hook. */
const STRAY_DIALOG_MS = 3000;
/** How long records may lag behind the status: when none need come, and when one must. */
const LAG_MS = { usual: 400, most: 10_000 };
/** Sooner than this, a second Escape would open the rewind menu. */
const ESCAPE_AGAIN_MS = 1200;
const NOTIFICATION = "<task-notification>";

interface OpenTurn {
  text: string;
  deadline: number;
  /** When Claude Code last submitted a prompt: ours, or its own word that a subagent has finished. */
  submittedAt?: number;
  promptId?: unknown;
  /** The transcript has reached that prompt. What comes before is the tail of an earlier turn. */
  recorded?: boolean;
  begun?: boolean;
  ending?: Ending | undefined;
  /** Outranks the transcript's ending. */
  stop?: "interrupted" | ReinsError;
  hasSubagents?: boolean;
}

/** Types each prompt, confirms that it arrived, and finds the end of its turn. */
export class Turns {
  /** How many hooks wait for an answer, and when one last did. */
  readonly hooks = { open: 0, lastAt: 0 };
  readonly #host: Host;
  readonly #watch: Watch;
  readonly #terminal: Terminal;
  #turn: OpenTurn | undefined;
  /** What may have returned to the input box. */
  #leftOver = "";
  #escapedAt = Number.NEGATIVE_INFINITY;
  /** A prompt among the arguments submits itself. It is held until the first turn, which must be for that text. */
  #early: Deferred<void> | undefined;

  constructor(host: Host, watch: Watch, terminal: Terminal, hasPromptArgument: boolean) {
    this.#host = host;
    this.#watch = watch;
    this.#terminal = terminal;
    if (hasPromptArgument) this.#early = deferred();
  }

  get isStopping(): boolean {
    return this.#turn?.stop !== undefined;
  }

  get holdsPrompt(): boolean {
    return this.#early !== undefined;
  }

  /** Whether keys would go to the input box, or none are needed. */
  get isReady(): boolean {
    return this.#early ? this.hooks.open > 0 : this.#watch.status === "idle";
  }

  async ready(): Promise<void> {
    await this.#watch.until(() => {
      if (this.#showsStrayDialog) this.#escape();
      return this.isReady;
    });
  }

  async run({ text }: Prompt): Promise<Finish> {
    const turn: OpenTurn = { text, deadline: performance.now() + DELIVERY_MS.least + DELIVERY_MS.each * text.length };
    this.#turn = turn;
    this.#escapedAt = Number.NEGATIVE_INFINITY;
    if (this.#early) this.#early.resolve();
    else this.#terminal.type((this.#leftOver && keysToClear(this.#leftOver)) + keysFor(text));
    [this.#early, this.#leftOver] = [undefined, ""];
    const ending = await this.#watch.until(() => this.#check(turn));
    this.#turn = undefined;
    this.#watch.transcripts?.calls.clear();
    if (ending !== "completed") this.#leftOver += text;
    if (ending instanceof ReinsError) throw ending;
    return ending;
  }

  interrupt(): void {
    if (this.#turn) this.#turn.stop ??= "interrupted";
  }

  /** Takes what `UserPromptSubmit` reports, and resolves with whether it may go to the model. */
  async submitted(text: string, promptId: unknown): Promise<boolean> {
    await this.#early?.promise;
    const turn = this.#turn;
    const isOurs = !text.startsWith(NOTIFICATION);
    if (turn === undefined || (turn.submittedAt === undefined) !== isOurs) {
      if (isOurs) this.#leftOver += text;
      return !isOurs;
    }
    Object.assign(turn, { submittedAt: performance.now(), promptId, recorded: false, ending: undefined });
    const change = isOurs ? difference(turn.text, text) : "none";
    if (change === "more") turn.stop ??= refusal('changed more than its whitespace. Use the agent "claude".');
    if (change === "whitespace") {
      const message = "Claude Code's input box changed whitespace in the prompt, as it does for tabs and a leading !.";
      this.#host.events.warn(message);
    }
    if (turn.stop !== undefined) this.#leftOver += text;
    return turn.stop === undefined;
  }

  /** Sees each record of the main agent, and says whether it is to be reported. */
  record(record: JsonObject): boolean {
    const turn = this.#turn;
    if (turn === undefined) return true;
    // A command that Claude Code answers itself fires no hook.
    const said = textOf(obj(record.message).content ?? record.content);
    if (turn.submittedAt === undefined && isCommand(turn.text) && said.startsWith("<local-command-stdout>"))
      Object.assign(turn, { submittedAt: performance.now(), recorded: true, ending: "completed" });
    if (turn.promptId !== undefined && record.promptId === turn.promptId) turn.recorded = turn.begun = true;
    // A prompt that came while Claude Code was at work joins that turn.
    if (turn.submittedAt !== undefined && obj(record.attachment).type === "queued_command")
      turn.recorded = turn.begun = true;
    const ending = endingIn(record);
    if (record.pendingBackgroundAgentCount || obj(record.toolUseResult).isAsync) turn.hasSubagents = true;
    // A prompt that a hook blocks has no record of its own.
    if (record.preventContinuation) turn.recorded = true;
    if (turn.recorded && ending !== undefined && !(turn.ending instanceof ReinsError)) turn.ending = ending;
    return turn.begun === true;
  }

  get #showsStrayDialog(): boolean {
    const { status, steadyMs } = this.#watch;
    const sinceHook = this.hooks.open > 0 ? 0 : performance.now() - this.hooks.lastAt;
    return status === "waiting" && Math.min(steadyMs, sinceHook) > STRAY_DIALOG_MS;
  }

  #check(turn: OpenTurn): Ending | undefined {
    const { status, steadyMs } = this.#watch;
    const failure = (what: string): ReinsError => turnFailed(`${what} ${quoted(this.#terminal.text())}`);
    if (this.#showsStrayDialog)
      turn.stop ??=
        turn.ending instanceof ReinsError
          ? turn.ending
          : failure("Claude Code opened a dialog that reins cannot answer.");
    if (status !== "idle") {
      // Before it is submitted, a prompt is stopped by its hook. A turn that has failed takes its subagents with it.
      const stops = turn.stop !== undefined || (turn.ending instanceof ReinsError && turn.hasSubagents);
      if (stops && (turn.submittedAt !== undefined || status === "waiting")) this.#escape(turn.hasSubagents);
      return undefined;
    }
    if (turn.submittedAt === undefined) {
      if (turn.stop instanceof ReinsError) return turn.stop;
      return performance.now() > turn.deadline ? failure("Claude Code did not take the prompt.") : undefined;
    }
    if (turn.ending !== undefined) return turn.stop ?? turn.ending;
    const idleMs = Math.min(steadyMs, performance.now() - turn.submittedAt);
    if (turn.stop !== undefined) return idleMs > LAG_MS.usual ? turn.stop : undefined;
    return idleMs > LAG_MS.most ? failure("Claude Code stopped without an answer in its transcript.") : undefined;
  }

  #escape(withSubagents = false): void {
    if (performance.now() - this.#escapedAt < ESCAPE_AGAIN_MS) return;
    this.#escapedAt = performance.now();
    // The first press of that chord only asks for the second.
    this.#terminal.type((withSubagents ? KEYS.stopSubagents.repeat(2) : "") + KEYS.escape);
  }
}
