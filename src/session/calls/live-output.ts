import type { Secrets } from "../events/secrets.ts";

/** A shorter match between the end of one view and the start of the next is taken for chance. */
const LEAST_OVERLAP = 16;

/** The length of the longest end of `before` with which `after` begins, by Knuth, Morris and Pratt: in linear time. */
function overlap(before: string, after: string): number {
  const borders = new Uint32Array(after.length + 1);
  const extended = (length: number, code: number): number => {
    let matched = length;
    while (matched > 0 && after.charCodeAt(matched) !== code) matched = borders[matched] ?? 0;
    return after.charCodeAt(matched) === code ? matched + 1 : 0;
  };
  for (let at = 1; at < after.length; at++) borders[at + 1] = extended(borders[at] ?? 0, after.charCodeAt(at));
  let length = 0;
  for (let at = Math.max(0, before.length - after.length); at < before.length; at++)
    length = extended(length, before.charCodeAt(at));
  return length;
}

/** Turns what an agent shows of one running command into pieces that repeat nothing and split no secret. */
export class LiveOutput {
  readonly #secrets: Secrets;
  #view = "";
  /** The end of the output, while it may be the start of a secret. */
  #held = "";
  #endsLine = true;
  /** Nothing has been shown yet. An agent may miss the first output, and so begin inside a secret. */
  #isAtStart = true;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Takes more output, and gives what can be shown now. */
  append(more: string): string {
    const joined = this.#held + more;
    if (this.#isAtStart && this.#secrets.values.some((secret) => secret.slice(0, -1).includes(joined))) {
      this.#held = joined;
      return "";
    }
    const text = this.#isAtStart ? this.#secrets.maskLeftover(joined) : joined;
    if (text !== "") this.#isAtStart = false;
    const cut = this.#secrets.safeLength(text);
    this.#held = text.slice(cut);
    if (cut > 0) this.#endsLine = text[cut - 1] === "\n";
    return text.slice(0, cut);
  }

  /** The same for a view of all the output so far, or of its end. */
  replace(given: string): string {
    // A view that was cut by bytes may begin or end inside a character.
    const view = given.replace(/^\ufffd{1,3}/, "").slice(0, given.endsWith("\ufffd") ? -1 : undefined);
    const before = this.#view;
    if (before.startsWith(view)) return "";
    this.#view = view;
    if (view.startsWith(before)) return this.append(view.slice(before.length));
    const shared = overlap(before, view);
    if (shared >= LEAST_OVERLAP) return this.append(view.slice(shared));
    // Output was skipped. The view may begin inside a line, and so inside a secret.
    const lineEnd = view.indexOf("\n", Math.max(0, shared - 1));
    [this.#held, this.#isAtStart] = ["", true];
    const opening = this.#endsLine ? "" : "\n";
    this.#endsLine = true;
    return opening + (lineEnd < 0 ? "" : this.append(view.slice(lineEnd + 1)));
  }
}
