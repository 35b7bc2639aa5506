import yoctoSpinner, { type Spinner } from "yocto-spinner";
import type { AgentEvent } from "../../index.ts";
import type { Outputs } from "./output.ts";
import { brief, subjectOf } from "./wording.ts";

const FRAMES = [..."⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"];

/** A spinner on stderr that says what the agent is doing. Off a terminal it shows nothing. */
export class Progress {
  readonly #outputs: Outputs;
  readonly #cwd: string;
  readonly #spinner: Spinner | undefined;
  readonly #running = new Map<string, string>();
  #doing = "";
  #holds = 0;

  constructor(outputs: Outputs, cwd: string) {
    this.#outputs = outputs;
    this.#cwd = cwd;
    this.#spinner = outputs.err.isAnimated
      ? yoctoSpinner({ handleSignals: false, spinner: { frames: FRAMES, interval: 80 } })
      : undefined;
    for (const output of [outputs.out, outputs.err]) {
      if (output.isTerminal) output.beforeWrite = () => void (this.#spinner?.isSpinning && this.#spinner.stop());
    }
  }

  say(doing: string): void {
    this.#doing = doing;
    this.#show();
  }

  /** `keepText` leaves the words as they are, as while the turn is being stopped. */
  follow(event: AgentEvent, keepText: boolean): void {
    if (this.#spinner === undefined || keepText) return this.#show();
    if (event.type === "tool_call")
      this.#running.set(event.callId, `Running ${event.tool} ${subjectOf(event.input, this.#cwd)}`);
    if (event.type === "tool_result") this.#running.delete(event.callId);
    const states: Partial<Record<AgentEvent["type"], string>> = {
      thinking_delta: "Thinking",
      text_delta: "Writing",
      tool_result: "Waiting for the model",
      retry: "Waiting to retry",
      agent_switched: "Handing over",
    };
    this.say([...this.#running.values()].at(-1) ?? states[event.type] ?? this.#doing);
  }

  /** Takes the spinner off the screen until the returned function is called. */
  hold(): () => void {
    this.#holds++;
    this.#show();
    return () => {
      this.#holds--;
      this.#show();
    };
  }

  #show(): void {
    const { out, err } = this.#outputs;
    const spinner = this.#spinner;
    if (spinner === undefined) return;
    // It would erase a line that is still being written.
    if (this.#holds > 0 || (out.isTerminal && !out.atLineStart)) return void (spinner.isSpinning && spinner.stop());
    const text = err.paint(brief(this.#doing, err.width - 4), "dim");
    if (!spinner.isSpinning) spinner.start(text);
    else if (spinner.text !== text) spinner.text = text;
  }
}
