// Writes the capability table, the list of gaps and the list of flags into the docs, from the built package.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CAPABILITY_TITLES } from "../dist/core/capabilities.js";
import { agentNames as allNames, capabilities } from "../dist/index.js";
import { root } from "./commands.mjs";

const agentNames = allNames.filter((name) => name !== "fake");

/** Each file's path, with the text that it should have. */
export async function generatedDocs() {
  const all = await Promise.all(agentNames.map(capabilities));
  const row = (cells) => `| ${cells.join(" | ")} |`;
  const header = (cells) => [row(cells), row(cells.map(() => "---"))];
  const table = [
    ...header(["", ...agentNames.map((agent) => `\`${agent}\``)]),
    ...Object.entries(CAPABILITY_TITLES).map(([name, title]) =>
      row([title, ...all.map((one) => (one[name].supported ? "yes" : "no"))]),
    ),
  ];
  const gaps = agentNames.flatMap((agent, index) =>
    Object.entries(all[index]).flatMap(([name, { reason }]) =>
      reason ? row([`\`${agent}\``, `\`${name}\``, reason]) : [],
    ),
  );
  const help = execFileSync(process.execPath, [join(root, "dist/cli/bin.js"), "ask", "--help"], { encoding: "utf8" });
  const flags = ["```text", help.slice(help.indexOf("Agent:"), help.indexOf("Examples:")).trim(), "```"];
  const blocks = {
    "README.md": table,
    "docs/command-line.md": flags,
    "docs/agents.md": [...header(["Agent", "Lacks", "Why"]), ...gaps],
  };
  return Object.entries(blocks).map(([name, lines]) => {
    const path = join(root, name);
    return [
      path,
      readFileSync(path, "utf8").replace(
        /(?<=<!-- generated.*-->\n)[\s\S]*(?=<!-- end -->)/,
        () => `${lines.join("\n")}\n`,
      ),
    ];
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of await generatedDocs()) writeFileSync(path, text);
}
