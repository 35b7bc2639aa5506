import { join } from "node:path";
import { expect } from "vitest";
import { root } from "../../../scripts/commands.mjs";
import { realAgent, until } from "../../support/bench.ts";
import { useBrowser, withBrowser } from "../../support/browser.ts";
import { launch } from "../../support/cli.ts";

const open = useBrowser();
const BEFORE = "export function isLeapYear(year) {\n  return year % 4 === 0;\n}\n";
const FIXED = "  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);";
const MARKUP = "<img src=x onerror=alert(1)>";

withBrowser("the chat page streams, approves, shows the diff, and survives a reload and a restart", async () => {
  const t = await realAgent("claude");
  t.write({ "calendar.js": BEFORE });
  async function serve(PORT) {
    const env = { ...t.options().env, REINS_TOKEN: "made-up/token", PORT };
    const server = launch(process.execPath, [join(root, "examples/chat/server.mjs")], { cwd: t.cwd, env });
    return { ...server, url: await until(() => server.seen.stdout.trim()) };
  }
  const first = await serve("0");
  expect((await fetch(new URL("agent?runId=x", first.url))).status).toBe(401);
  const { page, problems } = await open({ url: first.url, viewport: { width: 900, height: 760 } });
  page.setDefaultTimeout(90_000);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const texts = (selector) => page.locator(selector).allTextContents();
  const rests = () => page.locator("#status:empty").waitFor({ state: "attached" });
  async function say(text, steps) {
    t.model.play(steps);
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  }

  await say("1900 is no leap year. Fix it.", [
    { text: "I will read the function first.", read: "calendar.js" },
    { edit: { path: "calendar.js", oldText: "  return year % 4 === 0;", newText: FIXED } },
    { shell: "rm calendar.js" },
    { question: { question: "Add a note?", options: ["Yes", "No"] } },
    { shell: "echo 'Centuries need 400.' > NOTES.md" },
    { text: `Fixed. ${MARKUP}` },
  ]);
  await page.locator(".ask").waitFor();
  await page.reload();
  await page.locator(".ask").waitFor();
  expect([await texts(".ask .added"), t.read("calendar.js")]).toEqual([[`+${FIXED}`], BEFORE]);
  await press("Allow");
  await press("Deny");
  await page.getByLabel("Yes").check();
  await press("Answer");
  await press("Allow");
  await rests();
  expect(await texts(".changes .file")).toEqual(["NOTES.md", "calendar.js"]);
  expect(await texts(".changes .added")).toEqual(["+Centuries need 400.", `+${FIXED}`]);
  expect(await texts(".state")).toEqual(["done", "done", "denied", "done", "done"]);
  expect(t.lastRequest().toolResults.at(-2)).toContain("Yes");

  await say("Explain it.", [{ text: "Every fourth year", fault: "hang" }]);
  await page.getByText("Every fourth year").waitFor();
  const [shown, asked] = [await page.locator("#log").innerText(), t.model.requests.length];
  await page.reload();
  await page.getByText("Every fourth year").waitFor();
  expect([await page.locator("#log").innerText(), t.model.requests.length]).toEqual([shown, asked]);
  await press("Stop");
  await page.getByText("Stopped.").waitFor();

  first.child.kill("SIGKILL");
  await first.done;
  await serve(new URL(first.url).port);
  await say("Which year was it?", [{ text: "It was 1900." }]);
  await rests();
  expect(t.lastRequest().raw).toContain("1900 is no leap year.");
  expect(await texts(".assistant")).toEqual([
    "I will read the function first.",
    `Fixed. ${MARKUP}`,
    "Every fourth year",
    "It was 1900.",
  ]);
  await Promise.all([page.waitForEvent("load"), press("New chat")]);
  expect([await texts("#log > *"), new URL(page.url()).hash, problems]).toEqual([[], "", []]);
});
