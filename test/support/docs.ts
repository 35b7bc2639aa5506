import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { launch } from "./cli.ts";

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...readdirSync(join(root, "docs"), { recursive: true }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];
export const page = (name) => readFileSync(join(root, name), "utf8");
/** The code blocks whose fence has these words. */
export const blocks = (language, pages = PAGES) =>
  pages.flatMap((name) =>
    [...page(name).matchAll(new RegExp(`^\`\`\`${language}\\n([\\s\\S]*?)^\`\`\``, "gm"))].map((match) => match[1]),
  );

/** A line without what differs from run to run: times, costs and ids. */
const steady = (line) =>
  line
    .replace(/\b[\d.]+ m?s\b|\$[\d.]+/g, "N")
    .replace(/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|(?<=-)[\da-f]{6}\b/g, "ID")
    .trim();

/** Runs the `$` lines of a page's `console` blocks, and gives their exit codes. Each must print the lines below it. */
export async function playConsole(name, place) {
  const codes = [];
  for (const step of blocks("console", [name]).join("").split(/^\$ /m).slice(1)) {
    const [line, ...shown] = step.trimEnd().split("\n");
    const { code, stdout } = await launch("sh", ["-c", `exec 2>&1; ${line}`], place).done;
    const printed = stdout.split("\n").map(steady);
    expect(
      shown.map(steady).filter((one) => !printed.includes(one)),
      `${line}\n${stdout}`,
    ).toEqual([]);
    codes.push(code);
  }
  return codes;
}
