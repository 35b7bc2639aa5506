import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, onTestFinished, test } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { scratch } from "./bench.ts";

export const withBrowser = test.runIf(findProgram("chromium"));

/**
 * Call it at the top of a test file. The function that it returns opens `{ url }`, or `{ html }` from a file, in a
 * fresh tab of one headless Chromium. Further options go to Playwright's `newPage`, such as `viewport`.
 * `problems` collects errors, refusals by the page's policy and dialogs, and `requests` all that the page loaded.
 */
export function useBrowser() {
  let launching;
  afterAll(async () => (await launching)?.close(), 60_000);
  return async ({ url, html, ...options }) => {
    launching ??= import("playwright-core").then(({ chromium }) =>
      chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu", "--disable-quic"] }),
    );
    const page = await (await launching).newPage(options);
    onTestFinished(() => page.close());
    const [problems, requests] = [[], []];
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("dialog", (dialog) => problems.push(`Dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(url ?? saved(html));
    return { page, problems, requests };
  };
}

function saved(html) {
  const path = join(scratch(), "page.html");
  writeFileSync(path, html);
  return pathToFileURL(path).href;
}
