import { obj } from "../../support/json.ts";
import { CREDENTIAL } from "../../support/secret-shapes.ts";
import type { Entry } from "../tape.ts";
import { ANY, type Machine, mapTexts, OPENING, SECRET, SPELLINGS } from "./placeholders.ts";
import { escaped, type Leaf, namePattern, PAYLOAD_KEY, PRIVATE_KEY, pathPattern, textsByPlace } from "./shapes.ts";

const SHORTEST_FOUND_SECRET = 8;
/** A value this long is no accident, so its pieces are also looked for among those of other streams. */
const DISTINCTIVE = 12;
const SHORTEST_STUB = 4;
const MOST_PIECES_BETWEEN = 30;

/** Replaces what is private, in keys and values at any depth. It knows no agent's frames. */
export function scrub(entries: Entry[], machine: Machine, endpoints: readonly string[] = []): Entry[] {
  const places = textsByPlace(entries.map(({ kind, value }) => ({ [kind]: value })));
  const table = new Map<string, { pattern: string; placeholder: string }>();
  const add = (text: string, placeholder: string, pattern = escaped(text)): void => {
    if (text.length > 1 && !table.has(text)) table.set(text, { pattern, placeholder });
  };
  add(OPENING, `${OPENING}opening}}`);
  for (const secret of [...machine.secrets, ...secretsIn(places)])
    for (const text of [secret, JSON.stringify(secret).slice(1, -1)]) add(text, SECRET);
  for (const url of endpoints) add(url, `${OPENING}endpoint}}`, `${escaped(url)}(?!\\d)`);
  for (const [name, paths] of Object.entries(machine.paths)) {
    for (const path of paths) {
      add(path, `${OPENING}${name}}}`, pathPattern(path));
      // Without its slash, a path of one segment is a mere word.
      if (path.lastIndexOf("/") === 0) continue;
      for (const [spelling, spell] of Object.entries(SPELLINGS)) add(spell(path), `${OPENING}${name}:${spelling}}}`);
    }
  }
  for (const [kind, names] of Object.entries(machine.names))
    for (const name of names) add(name, `${OPENING}${kind}}}`, namePattern(name));

  const longestFirst = [...table].sort(([a], [b]) => b.length - a.length);
  for (const pieces of places.values()) for (const [text] of longestFirst) rejoin(pieces, text);
  const pattern = new RegExp(longestFirst.map(([, one]) => one.pattern).join("|"), "g");
  const replace = (text: string): string =>
    text === ANY ? text : text.replace(pattern, (found) => table.get(found)?.placeholder ?? SECRET);
  return entries.map((entry) => {
    const value = mapTexts(entry.value, replace);
    const { isView, text } = obj(value);
    const isCut = entry.kind === "event" && isView === true && typeof text === "string";
    return { ...entry, value: isCut ? { ...obj(value), text: withoutStubs(text, machine.secrets) } : value };
  });
}

/** A view of a command's output can begin or end inside a secret. */
function withoutStubs(view: string, secrets: readonly string[]): string {
  let [start, end] = [0, view.length];
  for (const secret of secrets) {
    for (let length = SHORTEST_STUB; length < secret.length; length++) {
      if (view.startsWith(secret.slice(-length))) start = Math.max(start, length);
      if (view.endsWith(secret.slice(0, length))) end = Math.min(end, view.length - length);
    }
  }
  return view.slice(start, end);
}

const textOf = ({ holder, key }: Leaf): string => holder[key] as string;

/** Secrets that nobody named: what looks like one, and what the agent keeps under a telling key. */
function secretsIn(places: Map<string, Leaf[]>): Set<string> {
  const found = new Set<string>();
  for (const [place, leaves] of places) {
    const isPrivate = PRIVATE_KEY.test(leaves[0]?.key ?? "") && !place.split("/").some((key) => PAYLOAD_KEY.test(key));
    for (const text of leaves.map(textOf)) {
      const value = text.replace(/^Bearer /, "");
      if (isPrivate && value.length >= SHORTEST_FOUND_SECRET) found.add(value);
      for (const [secret] of text.matchAll(CREDENTIAL)) found.add(secret);
    }
    // A stream that was cut off has no whole text.
    for (const [secret] of leaves.map(textOf).join("").matchAll(CREDENTIAL)) found.add(secret);
  }
  return found;
}

/** Where a value is split over several pieces, moves all of it into the first. */
function rejoin(pieces: readonly Leaf[], value: string): void {
  const reach = value.length >= DISTINCTIVE ? MOST_PIECES_BETWEEN : 1;
  const deadEnds = new Set<string>();
  /** The pieces from `from` on that hold the value from `offset` on. */
  function rest(from: number, offset: number): Leaf[] | undefined {
    if (deadEnds.has(`${from} ${offset}`)) return undefined;
    for (let index = from, tries = 0; index < pieces.length && tries < reach; index++) {
      const piece = pieces[index] as Leaf;
      const text = textOf(piece);
      if (text === "") continue;
      tries++;
      if (text[0] !== value[offset]) continue;
      if (text.startsWith(value.slice(offset))) return [piece];
      const others = value.startsWith(text, offset) ? rest(index + 1, offset + text.length) : undefined;
      if (others !== undefined) return [piece, ...others];
    }
    deadEnds.add(`${from} ${offset}`);
    return undefined;
  }
  // From the end, so that of two pieces that could begin it, the nearer does.
  for (const [index, piece] of [...pieces.entries()].reverse()) {
    const text = textOf(piece);
    const first = value[0] as string;
    for (let at = text.indexOf(first, text.length - value.length + 1); at >= 0; at = text.indexOf(first, at + 1)) {
      const begun = text.length - at;
      const others = value.startsWith(text.slice(at)) ? rest(index + 1, begun) : undefined;
      if (others === undefined) continue;
      piece.holder[piece.key] = text + value.slice(begun);
      let left = value.length - begun;
      for (const other of others) {
        const own = textOf(other);
        other.holder[other.key] = own.slice(left);
        left -= own.length;
      }
      break;
    }
  }
}
