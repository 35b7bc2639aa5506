import { once } from "node:events";
import { stripVTControlCharacters, styleText } from "node:util";

export type Style = "bold" | "dim" | "italic" | "red" | "green" | "yellow" | "cyan";

// Control characters but tab and newline, and those that reverse the direction of text.
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Makes text from a model or a tool harmless to a terminal, and shows where it was not. */
function neutralise(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, (char) => {
    const code = char.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\ufffd";
  });
}

/** One of the two output streams. */
export class Output {
  readonly isTerminal: boolean;
  /** Whether the last thing written ended its line. */
  atLineStart = true;
  /** Lets a spinner get out of the way. */
  beforeWrite: (() => void) | undefined;
  readonly #stream: NodeJS.WriteStream;
  readonly #colour: boolean;

  /** `colour` is the flag's value. Without one, a terminal gets colour unless NO_COLOR is set. */
  constructor(stream: NodeJS.WriteStream, colour: boolean | undefined) {
    this.#stream = stream;
    this.isTerminal = stream.isTTY === true;
    this.#colour = colour ?? (this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb");
  }

  /** Whether what is drawn on it may be drawn over. */
  get isAnimated(): boolean {
    return this.isTerminal && process.env.TERM !== "dumb" && !("CI" in process.env);
  }

  get width(): number {
    return this.#stream.columns || 120;
  }

  /** Neutralises text, and styles it if colour is on. */
  paint(text: string, ...styles: Style[]): string {
    const safe = neutralise(text);
    return this.#colour && styles.length > 0 ? styleText(styles, safe, { validateStream: false }) : safe;
  }

  /** Writes text that has been painted. */
  write(text: string): void {
    if (text === "") return;
    this.beforeWrite?.();
    this.#stream.write(text);
    this.atLineStart = text.endsWith("\n");
  }

  /** Writes the product itself, which a pipe gets unchanged. */
  text(text: string): void {
    this.write(this.isTerminal ? neutralise(text) : text);
  }

  /** Writes painted text on a line of its own. */
  line(text = ""): void {
    this.write(`${this.atLineStart ? "" : "\n"}${text}\n`);
  }

  endLine(): void {
    if (!this.atLineStart) this.write("\n");
  }

  json(value: unknown, indent?: number): void {
    this.line(this.asJson(value, indent));
  }

  /** JSON that is harmless to a terminal. */
  asJson(value: unknown, indent?: number): string {
    // JSON.stringify escapes only the first 32 control characters.
    const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const text = JSON.stringify(value, undefined, indent);
    return this.isTerminal ? text.replace(UNSAFE, escaped) : text;
  }

  /** Resolves when a slow reader has caught up. */
  async drained(): Promise<void> {
    if (this.#stream.writableNeedDrain) await once(this.#stream, "drain").catch(() => {});
  }
}

/** The product goes to `out`, and everything about it to `err`. */
export interface Outputs {
  out: Output;
  err: Output;
}

export function openOutputs(colour: boolean | undefined): Outputs {
  return { out: new Output(process.stdout, colour), err: new Output(process.stderr, colour) };
}

/** Rows of cells as lines, with the columns lined up. Cells may be painted. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const length = (cell = ""): number => [...stripVTControlCharacters(cell)].length;
  const widths = (rows[0] ?? []).map((_, column) => rows.reduce((most, row) => Math.max(most, length(row[column])), 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - length(cell)))
      .join("  ")
      .trimEnd(),
  );
}
