import { stripVTControlCharacters } from "node:util";

const KEPT_CHARACTERS = 8192;

/** The end of a stream of text, for error messages. */
export class Tail {
  #text = "";

  add(text: string): void {
    this.#text = (this.#text + text.slice(-KEPT_CHARACTERS)).slice(-KEPT_CHARACTERS);
  }

  /** Without colours. A first line that was cut is dropped, since half a secret would not be recognised as one. */
  toString(): string {
    const whole =
      this.#text.length < KEPT_CHARACTERS ? this.#text : this.#text.replace(/^(.*\n(?=\s*\S)|\S{0,256})/, "");
    return stripVTControlCharacters(whole).trim();
  }
}
