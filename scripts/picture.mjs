// `node scripts/picture.mjs [FILE]`: runs the demo on the real Claude Code and Codex, and draws what it printed as docs/run.svg.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { root } from "./commands.mjs";
import { play, sandboxProblem } from "./demo-scene.mjs";

const [CELL, ROW, MARGIN] = [7.85, 19, 18];
const STYLES = {
  1: "font-weight:bold",
  2: "fill:#8b949e",
  3: "font-style:italic",
  31: "fill:#ff7b72",
  32: "fill:#56d364",
  33: "fill:#e3b341",
  36: "fill:#79c0ff",
};

/** Each style that reins switches on is switched off again in the same line. */
function drawn(line) {
  const text = line.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: escape sequences are the subject.
  return text.replace(/\x1b\[(\d+)m/g, (_, code) => (STYLES[code] ? `<tspan style="${STYLES[code]}">` : "</tspan>"));
}

const problem = await sandboxProblem();
if (problem !== undefined) throw new Error(`The picture needs the sandbox. ${problem}`);
let shown = "";
if (!(await play("claude", { isSandboxed: true, colour: true, show: (text) => (shown += text) })))
  throw new Error(`The demo failed:\n${shown}`);
const lines = shown
  .replace(/\S*reins-demo-\w+/g, "~")
  .trimEnd()
  .split("\n");
const width = Math.ceil(Math.max(...lines.map((line) => stripVTControlCharacters(line).length)) * CELL) + 2 * MARGIN;
const height = lines.length * ROW + 2 * MARGIN;
const rows = lines.map(
  (line, at) => `<text x="${MARGIN}" y="${MARGIN + 14 + at * ROW}" xml:space="preserve">${drawn(line)}</text>`,
);
writeFileSync(
  process.argv[2] ?? join(root, "docs", "run.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13" fill="#e6edf3">
<title>Claude Code is stopped from deleting a test and hits its limit, and Codex finishes</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${rows.join("\n")}
</svg>
`,
);
