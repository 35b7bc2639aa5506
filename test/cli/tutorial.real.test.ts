import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { realAgent } from "../support/bench.ts";
import { commandFolder } from "../support/cli.ts";
import { blocks, playConsole } from "../support/docs.ts";

const oldText = "  return year % 4 === 0;";
const EDIT = {
  edit: { path: "calendar.js", oldText, newText: "  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);" },
};

/** The model reads the file first, and gives up when an edit is denied. */
function reply({ userTexts, toolResults }) {
  const prompt = userTexts.join();
  if (prompt.includes("Why does"))
    return [{ read: "calendar.js" }][toolResults.length] ?? { text: "isLeapYear ignores the rule for centuries." };
  if (!prompt.includes("Fix the test")) return { text: "OK" };
  if (toolResults.join().includes("approval")) return { text: "I may not edit the file." };
  return [{ read: "calendar.js" }, EDIT, { shell: "npm test --silent" }][toolResults.length] ?? { text: "Fixed." };
}

test("each step of the tutorial prints what the page shows", async () => {
  const t = await realAgent("claude");
  cpSync(join(root, "examples/leap-year"), t.cwd, { recursive: true });
  t.write({ "fix.mjs": blocks("js", ["docs/tutorial.md"])[0] });
  mkdirSync(join(t.outside, "node_modules"));
  symlinkSync(root, join(t.outside, "node_modules/reins"));
  t.model.play([{ reply, times: "forever" }]);
  const { env } = t.options();
  const place = {
    cwd: t.cwd,
    env: { ...env, PATH: `${commandFolder()}:${env.PATH}`, npm_config_update_notifier: "false" },
  };
  expect(await playConsole("docs/tutorial.md", place)).toEqual([1, 0, 0, 3, 0, 0, 0, 0]);
  expect(t.read("calendar.js")).toContain("400");
});
