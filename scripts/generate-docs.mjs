// Writes the capability table, the list of gaps and the list of flags into the docs, from the built package,
// and the API reference from the doc comments.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CAPABILITY_TITLES } from "../dist/driver/capabilities.js";
import { agentNames as allNames, capabilities } from "../dist/index.js";
import { root } from "./commands.mjs";
import { reference } from "./reference/pages.mjs";

const agentNames = allNames.filter((name) => name !== "fake");

/** The capabilities that decide a choice of agent. */
const DECIDING = ["caps", "cost", "subagents", "questions", "steer", "plans", "liveOutput"];

/** Each file's path, with the text that it should have. */
export async function generatedDocs() {
  const all = await Promise.all(agentNames.map(capabilities));
  const row = (cells) => `| ${cells.join(" | ")} |`;
  const header = (cells) => [row(cells), row(cells.map(() => "---"))];
  const table = (agents, names) => [
    ...header(["", ...agents.map((agent) => `\`${agent}\``)]),
    ...names.map((name) =>
      row([
        CAPABILITY_TITLES[name],
        ...agents.map((agent) => (all[agentNames.indexOf(agent)][name].supported ? "yes" : "no")),
      ]),
    ),
  ];
  const gaps = agentNames.flatMap((agent, index) =>
    Object.entries(all[index]).flatMap(([name, { reason }]) =>
      reason ? row([`\`${agent}\``, `\`${name}\``, reason]) : [],
    ),
  );
  const help = execFileSync(process.execPath, [join(root, "dist/cli/bin.js"), "ask", "--help"], { encoding: "utf8" });
  const flags = ["```text", help.slice(help.indexOf("Agent:"), help.indexOf("Examples:")).trim(), "```"];
  const { index, pages } = reference();
  const blocks = {
    "docs/reference.md": index,
    "README.md": table(
      agentNames.filter((name) => !/acp|terminal/.test(name)),
      DECIDING,
    ),
    "docs/capabilities.md": table(agentNames, Object.keys(CAPABILITY_TITLES)),
    "docs/command-line.md": flags,
    "docs/agents.md": [...header(["Agent", "Lacks", "Why"]), ...gaps],
  };
  const filled = Object.entries(blocks).map(([name, lines]) => {
    const path = join(root, name);
    return [
      path,
      readFileSync(path, "utf8").replace(
        /(?<=<!-- generated.*-->\n)[\s\S]*(?=<!-- end -->)/,
        () => `${lines.join("\n")}\n`,
      ),
    ];
  });
  return [...filled, ...pages.map(([name, text]) => [join(root, name), text])];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of await generatedDocs()) writeFileSync(path, text);
}
