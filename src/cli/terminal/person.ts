import { closeSync, openSync } from "node:fs";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import type { Answers, PermissionDecision, PermissionRequest, QuestionRequest } from "../../index.ts";
import type { Outputs } from "./output.ts";
import { aside } from "./views.ts";
import { paintDiff } from "./wording.ts";

const TERMINAL = process.platform === "win32" ? "\\\\.\\CON" : "/dev/tty";

/** The person at the terminal. Answers are read from the terminal itself, so stdin may be a pipe. */
export class Person {
  /** Takes the spinner off the screen until the returned function is called. */
  hold: () => () => void = () => () => {};
  readonly #outputs: Outputs;
  readonly #always = new Set<string>();
  #turn: Promise<unknown> = Promise.resolve();
  #toldOfNativeMode = false;

  constructor(outputs: Outputs) {
    this.#outputs = outputs;
  }

  /** Nobody is there unless stderr is a terminal. A CI job can have one too, and would wait for ever. */
  static at(outputs: Outputs): Person | undefined {
    if (!outputs.err.isTerminal || /^(1|true)$/i.test(process.env.CI ?? "")) return undefined;
    try {
      closeSync(openSync(TERMINAL, "r"));
      return new Person(outputs);
    } catch {
      return undefined;
    }
  }

  approve({ displayName, diff, suggestions, input, signal }: PermissionRequest): Promise<PermissionDecision> {
    const { err } = this.#outputs;
    return this.#inTurn(async () => {
      // An "always" may have been given while this request waited behind another.
      if (suggestions.length > 0 && suggestions.every((rule) => this.#always.has(rule))) return { decision: "allow" };
      signal.throwIfAborted();
      aside(this.#outputs, `${err.paint("?", "yellow")} ${err.paint(displayName, "bold")}`);
      const details = displayName.startsWith("Use ") ? [err.paint(JSON.stringify(input, undefined, 2), "dim")] : [];
      for (const line of diff ? paintDiff(diff, err, "  ") : details) err.line(line);
      if (!this.#toldOfNativeMode)
        err.line(err.paint("  With --mode native, the agent's own allow rules apply instead.", "dim"));
      this.#toldOfNativeMode = true;
      const always = suggestions.length > 0 ? `[a] always (${suggestions.join(", ")}), ` : "";
      for (;;) {
        const answer = (await this.#read(`  Allow? [y] once, ${always}[n] no: `, signal))?.toLowerCase();
        if (answer === undefined || /^no?$/.test(answer)) return { decision: "deny" };
        if (/^(y|yes|o|once)$/.test(answer)) return { decision: "allow" };
        if (always === "" || !/^a(lways)?$/.test(answer)) continue;
        for (const rule of suggestions) this.#always.add(rule);
        return { decision: "allow", remember: suggestions };
      }
    });
  }

  answer({ questions, signal }: QuestionRequest): Promise<Answers | undefined> {
    return this.#inTurn(async () => {
      const answers: string[][] = [];
      for (const { question, options, multiple } of questions) {
        const hint = `${options.length > 0 ? `${multiple ? "Numbers" : "A number"}, or your` : "Your"} own words (nothing declines): `;
        const answer = await this.#pick(question, options, hint, signal);
        if (answer === undefined) return undefined;
        answers.push(multiple ? answer : answer.slice(0, 1));
      }
      return answers;
    });
  }

  async choose(question: string, labels: readonly string[]): Promise<string | undefined> {
    return (
      await this.#pick(
        question,
        labels.map((label) => ({ label })),
        "A number: ",
        undefined,
      )
    )?.[0];
  }

  async #pick(
    question: string,
    options: readonly { label: string; description?: string | undefined }[],
    hint: string,
    signal: AbortSignal | undefined,
  ): Promise<string[] | undefined> {
    const { err } = this.#outputs;
    aside(this.#outputs, `${err.paint("?", "yellow")} ${err.paint(question, "bold")}`);
    for (const [index, { label, description = label }] of options.entries()) {
      err.line(
        `  ${index + 1}. ${err.paint(label)}${description === label ? "" : err.paint(`  ${description}`, "dim")}`,
      );
    }
    const answer = await this.#read(`  ${hint}`, signal);
    if (!answer) return undefined;
    const chosen = answer.split(/[\s,]+/).map((word) => options[Number(word) - 1]?.label);
    return chosen.every((label) => label !== undefined) ? chosen : [answer];
  }

  /** Asks one thing at a time, though calls can wait side by side. */
  #inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const release = this.hold();
    const done = this.#turn.then(work).finally(release);
    this.#turn = done.catch(() => {});
    return done;
  }

  /** One line, or nothing at end of input or when the request is withdrawn. The terminal stays cooked, so Ctrl-C is still a signal. */
  async #read(prompt: string, signal: AbortSignal | undefined): Promise<string | undefined> {
    const { err } = this.#outputs;
    const input = new ReadStream(openSync(TERMINAL, "r"));
    const lines = createInterface({ input, terminal: false, signal });
    err.write(err.paint(prompt));
    const line = await new Promise<string | undefined>((resolve) =>
      lines.once("line", resolve).once("close", () => resolve(undefined)),
    );
    lines.close();
    input.destroy();
    // The terminal has echoed the Enter.
    if (line !== undefined) err.atLineStart = true;
    err.endLine();
    return line?.trim();
  }
}
