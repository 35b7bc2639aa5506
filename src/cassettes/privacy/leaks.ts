import { homedir } from "node:os";
import type { Leak } from "../../core/entries/testing.ts";
import { readText } from "../../files/read-text.ts";
import { parseObject } from "../../support/json.ts";
import { CREDENTIAL } from "../../support/secret-shapes.ts";
import { machineOf } from "./placeholders.ts";
import { escaped, namePattern, textsByPlace } from "./shapes.ts";

/** Each pattern looks back no further than it must, so that a long line takes linear time. */
const SHAPES: [Leak["kind"], RegExp][] = [
  ["credential", CREDENTIAL],
  ["credential", /Bearer [\w+/=.-]{24,}/g],
  [
    "home directory",
    /(?:(?<![\w.}-])|(?<=\\n))(?:\/home\/|\/Users\/|[A-Z]:\\+Users\\+)(?!(?:user|me|you|example)\b)\w/g,
  ],
  ["temporary directory", /\/var\/folders\/\w|(?<![\w.}-])\/tmp\/[\w.-]{0,64}[-.][A-Za-z\d]{6,}(?![\w.])/g],
  [
    "email address",
    /(?<=\w)@(?!example\.|users\.noreply\.|(?<=\b(?:git|noreply)@))[a-z][\w-]{1,62}(?:\.[\w-]{1,62}){0,4}\.(?:com|org|net|edu|gov|io|dev|ai|co|me|[a-z]{2}(?<!js|ts|md|sh|py))\b/g,
  ],
];

/**
 * Searches a cassette, or any text file, for credentials, home and temporary directories, email addresses, and this
 * machine's own names and secrets. In JSON Lines it also finds what is split across deltas.
 */
export async function findLeaks(
  path: string,
  options: { secrets?: readonly string[] | undefined } = {},
): Promise<Leak[]> {
  const { names, secrets } = machineOf({ cwd: ".", home: homedir(), env: {} }, options.secrets);
  const shapes: typeof SHAPES = [
    ...SHAPES,
    ...secrets.filter(Boolean).map((one): (typeof SHAPES)[number] => ["credential", new RegExp(escaped(one), "g")]),
    ...[...names.user, ...names.host].map((one): (typeof SHAPES)[number] => [
      "name",
      new RegExp(namePattern(one), "g"),
    ]),
  ];
  const lines = readText(path, { mostMegabytes: 256 }).split("\n");
  // The file as it is, then the texts at each place in its frames, joined.
  const streams = new Map([["", lines.map((text, index) => ({ text: `${text}\n`, line: index + 1 }))]]);
  for (const [index, line] of lines.entries()) {
    for (const [place, [leaf]] of textsByPlace([line.startsWith("{") && parseObject(line)])) {
      const pieces = streams.get(place) ?? [];
      pieces.push({ text: `${leaf?.holder[leaf.key]}`, line: index + 1 });
      streams.set(place, pieces);
    }
  }
  const leaks = new Map<string, Leak>();
  for (const pieces of streams.values()) {
    const whole = pieces.map(({ text }) => text).join("");
    for (const [kind, pattern] of shapes) {
      let [next, end] = [0, 0];
      for (const { index } of whole.matchAll(pattern)) {
        while (end <= index) end += pieces[next++]?.text.length ?? 0;
        const line = pieces[next - 1]?.line ?? 0;
        leaks.set(`${line} ${kind}`, { line, kind });
      }
    }
  }
  return [...leaks.values()].sort((a, b) => a.line - b.line);
}
