import { type PromptInput, ReinsError, type Turn } from "../../index.ts";
import { EXIT, exitCodeOf, exitCodeOfFailure } from "../exit-codes.ts";
import type { SessionFlags } from "../input/flagged-options.ts";
import type { Progress } from "../terminal/progress.ts";
import { transcriptView } from "../terminal/transcript-view.ts";
import { aside, showNotice } from "../terminal/views.ts";
import { approvalAdvice, errorLine, footer } from "../terminal/wording.ts";
import { COMMANDS, type Scene } from "./slash-commands.ts";

const IN_CHAT = { force: "the word force after the command" };

/** A chat at work: it sends messages, runs commands, and can be interrupted. */
export class Screen {
  /** That of the first thing that failed. */
  exitCode: number = EXIT.completed;
  readonly #scene: Scene;
  readonly #progress: Progress;
  readonly #flags: SessionFlags;
  #turn: Turn | undefined;
  #isStopping = false;
  #release: () => void;

  constructor(scene: Scene, progress: Progress, flags: SessionFlags) {
    [this.#scene, this.#progress, this.#flags] = [scene, progress, flags];
    this.#release = progress.hold();
  }

  interrupt(): void {
    if (this.#isStopping) {
      this.#progress.hold();
      // The process guard ends whatever is left.
      process.exit(EXIT.interrupted);
    }
    this.#isStopping = true;
    this.#progress.say("Stopping. Press Ctrl-C again to quit at once");
    if (this.#turn) void this.#turn.interrupt();
    else this.#scene.chat.abortStart();
  }

  /** Shows the spinner while `work` runs. */
  async busy<Value>(doing: string, work: () => Promise<Value>): Promise<Value> {
    this.#progress.say(doing);
    this.#release();
    try {
      return await work();
    } finally {
      [this.#turn, this.#isStopping, this.#release] = [undefined, false, this.#progress.hold()];
    }
  }

  /** A failure is shown, and the chat goes on. */
  async take(message: string, images: readonly string[] = []): Promise<void> {
    const { outputs } = this.#scene;
    const [, name, rest = ""] = /^\/([a-z-]+)(?:\s+(.*))?$/s.exec(message) ?? [];
    const command = name !== undefined && Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
    try {
      if (command) {
        const line = await this.busy("Working", () => command.run(this.#scene, ...rest.split(/\s+/).filter(Boolean)));
        if (line !== undefined) outputs.out.line(outputs.out.paint(line));
      } else if (name !== undefined && !this.#flags.expand) {
        throw new ReinsError(
          "invalid_options",
          `There is no command /${name}. See /help. To send it as text, write //${name}.`,
        );
      } else {
        const text = [message.replace(/^\/\//, "/"), ...this.#scene.news.splice(0)].join("\n\n");
        const prompt: PromptInput = [
          { type: "text", text },
          ...images.map((path) => ({ type: "image", path }) as const),
        ];
        await this.busy("Waiting for the model", () => this.#send(prompt));
      }
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      this.exitCode ||= exitCodeOfFailure(error);
      aside(outputs, errorLine(error, outputs.err, error.code === "undo_conflict" ? IN_CHAT : undefined));
      const advice = {
        rate_limited: "To go on with another agent: /agent NAME",
        snapshot_failed: "To chat without /diff and /undo, start with --no-snapshots.",
      };
      if (error.code in advice) aside(outputs, outputs.err.paint(advice[error.code as keyof typeof advice], "dim"));
    }
  }

  async #send(prompt: PromptInput): Promise<void> {
    const { chat, outputs, cwd, changes } = this.#scene;
    const { err } = outputs;
    const view = transcriptView(outputs, cwd);
    const turn = await chat.send(prompt, { expand: this.#flags.expand });
    this.#turn = turn;
    for await (const event of turn) {
      await chat.follow(event);
      showNotice(outputs, event);
      view.onEvent(event);
      this.#progress.follow(event, this.#isStopping);
      if (event.type !== "result") continue;
      const { result } = event;
      if (result.changedFiles.length > 0) changes.push({ turn, sessionId: result.sessionId });
      if (result.status === "completed") this.exitCode ||= exitCodeOf(result);
      const remark = result.status === "interrupted" ? "Interrupted." : approvalAdvice(result);
      if (remark !== undefined) aside(outputs, err.paint(remark, "yellow"));
      if (this.#flags.footer ?? true) aside(outputs, err.paint(footer({ ...result, sessionId: "" }), "dim"));
    }
  }
}
