import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { batchCsvLines, batchReport, runBatch } from "../../src/batch/index.ts";
import { plainText } from "../../src/batch/report/control-characters.ts";
import { onFake } from "../support/batch.ts";
import { batchOf, COMPARED, failure, record } from "../support/batch-records.ts";
import { scratch } from "../support/bench.ts";
import { useBrowser, withBrowser } from "../support/browser.ts";
import { reins } from "../support/cli.ts";

const open = useBrowser();
const many = (count, make) => Array.from({ length: count }, (_, index) => make(`job${index}`, index));
const csvOf = (batch) => [...batchCsvLines(batch)].join("");
const rowsOf = (csv) => parse(csv, { bom: true, columns: true });
const cellsOf = (page, table) =>
  page.$$eval(`${table} tr`, (rows) => rows.map(({ cells }) => [...cells].map((cell) => cell.textContent.trim())));

withBrowser("the page groups failures, compares agents and filters jobs", async () => {
  const { page, problems, requests } = await open({ html: batchReport(batchOf(COMPARED)) });
  const listed = () => page.locator("#jobs > details:visible summary > :first-child").allTextContents();
  expect(await page.locator("#totals dd").allTextContents()).toEqual(["8", "4", "4", "0", "3m 0s", "$7.00"]);
  expect((await cellsOf(page, "#agents")).slice(1)).toEqual([
    ["claude", "3 of 4", "1", "$6.00", "$2.00", "4m 0s", "1m 0s", "+40 −16"],
    ["codex", "1 of 4", "3", "$1.00", "$1.00", "2m 0s", "30.0 s", "+120 −16"],
  ]);
  const compared = await cellsOf(page, "#comparison");
  expect([compared.length, compared[0], compared[4]]).toEqual([
    5,
    ["Job", "claude", "codex"],
    ["web", "completed 1m 0s · $1.50 · +10 −4", "failed 30.0 s · $0.2500 · +30 −4"],
  ]);
  expect(await page.locator("#causes :is(button, code)").allTextContents()).toEqual([
    ...["2 jobs", "Error: Cannot find module '/srv/web/a.js' (line 3)"],
    ...["1 job", "TypeError: require is not a function"],
    ...["1 job", "A call needed approval. To let it run, allow: bash(npm install)"],
  ]);

  await page.getByLabel("Filter by status").selectOption("failed");
  expect(await listed()).toEqual(["web@codex", "cli@claude", "cli@codex", "docs@codex"]);
  await page.getByLabel("Filter by text").fill("@ACME/cli");
  expect([await listed(), await page.textContent("#shown")]).toEqual([["cli@claude", "cli@codex"], "2 of 8"]);
  await page.getByRole("button", { name: "2 jobs" }).click();
  expect(await listed()).toEqual(["web@codex", "cli@codex"]);
  await page.getByRole("button", { name: "Show all" }).click();
  expect(await listed()).toHaveLength(8);

  await page.getByLabel("Filter by text").fill("nothing has this");
  await page.locator("#comparison a").first().click();
  const job = page.locator("details[open]");
  expect(await job.innerText()).toMatch(/\/srv\/repos\/api[\s\S]*2 files, \+10 −4[\s\S]*Move @acme\/api to ESM/);
  expect(await job.locator("pre del").allTextContents()).toEqual(['-const fs = require("fs");\n--- a rule\n']);

  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect([problems, requests.length]).toEqual([[], 1]);
});

withBrowser("every text stays text, and the page's policy would stop markup that got in", async () => {
  const text = `"'></pre></script><script>alert(1)</script><img src=x onerror=alert(2)>`;
  const fields = ["agent", "prompt", "repo", "branch", "diff", "sessionId"].map((name) => [name, text]);
  const job = record(text, {
    ...Object.fromEntries(fields),
    ...failure(text),
    result: { text, model: text },
    warnings: [text],
    comparison: { job: text, agent: text },
    pullRequest: "javascript:alert(3)",
  });
  const html = batchReport(batchOf([job], { stoppedBy: { message: text } }));
  const { page, problems } = await open({ html });
  expect(await page.locator("pre").allTextContents()).toEqual(Array(5).fill(text));
  expect([await page.locator("script, img, a:not([href^='#'])").count(), problems]).toEqual([1, []]);

  const broken = await open({ html: html.replace("<h1>", "<script>document.title = 'ran'</script><h1>") });
  expect([await broken.page.title(), broken.problems]).toEqual(["Batch esm", [expect.stringContaining("Policy")]]);
});

test.each([
  ["\x1b[1;31mFAIL\x1b[0m \x1b[38:2::1:2:3ma\x1b(B\x1b[m", "FAIL a"],
  ["\x1b]8;;file:///a b\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\x07b", "link b"],
  ["10%\r50%\r\x1b[2K100%\r\n\r\nnext\r\n", "100%\n\nnext\n"],
  ["a\0\x07\b\x7f\u202eb\tc\x1b", "ab\tc"],
])("the output %j is the plain text %j", (output, plain) => {
  expect(plainText(output)).toBe(plain);
  expect(batchReport(batchOf([record("a", failure(output))]))).toContain(`<pre>${plain}</pre>`);
});

test("a control character in a diff is shown", () => {
  expect(batchReport(batchOf([record("a", { diff: "+a\x1b[8m\u202e\r\n" })]))).toContain(
    "<ins>+a\\u001b[8m\\u202e\n</ins>",
  );
});

test.each([
  ["api: failed after 12ms at 3fa9c01", "web: failed after 7ms at b71d2e4", 1],
  ["The check `test -f api.js` exited with code 1.", "The check `test -f web.js` exited with code 1.", 1],
  ["It failed.\n\na/b.ts(1,2): error TS2304: x", "It failed.\n\nc/d.ts(9,1): error TS2345: x", 2],
])("%j and %j are %i causes", (api, web, count) => {
  const page = batchReport(batchOf([record("api", failure(api)), record("web", failure(web))]));
  expect(page.match(/<li>/g)).toHaveLength(count);
});

test("an empty batch, and one that has not begun, have a page", () => {
  const pending = { id: "a", status: "pending", result: null, attempts: [], durationMs: 0 };
  for (const jobs of [[], [pending]]) expect(batchReport(batchOf(jobs))).not.toMatch(/NaN|undefined|Infinity|Began/);
});

test("1,200 large diffs fit in a bounded page, which says what is cut and keeps the end of an error", () => {
  const large = {
    diff: `+<${"a".repeat(95)}\n-&\n`.repeat(1950),
    ...failure(`It failed.\n${"noise\n".repeat(2000)}The verdict`),
  };
  const page = batchReport(batchOf(many(1200, (id) => record(`${id} x`, large))));
  expect(Buffer.byteLength(page)).toBeLessThan(14_000_000);
  expect(page.split("The verdict</pre>")).toHaveLength(1201);
  for (const command of ["diff", "show"])
    expect(page).toContain(`reins batch ${command} --state /srv/batches/esm &#39;job1199 x&#39;`);
});

test("a small batch's diff is whole, unless the journal has only its start", () => {
  const isCut = (lines) => batchReport(batchOf([record("a", { diff: "+\n".repeat(lines) })])).includes("batch diff");
  expect([isCut(99_000), isCut(100_000)]).toEqual([false, true]);
});

test("of too many jobs the page lists the failed ones first, and still counts all", () => {
  const word = (index) => [...String(index)].map((digit) => "abcdefghij"[digit]).join("");
  const jobs = many(6000, (id, index) =>
    record(id, { comparison: { job: id, agent: "claude" }, ...(index >= 5850 && failure(word(index))) }),
  );
  const page = batchReport(batchOf(jobs));
  const count = (text) => page.split(text).length - 1;
  expect([count("<details"), count('data-status="failed"'), count("<li>")]).toEqual([5000, 150, 101]);
  for (const text of ["leaves out 1,000 jobs", "ends after 1,000 jobs", "5,850 of 6,000", ">50 jobs<"])
    expect(count(text), text).toBe(1);
});

test("the CSV has a row for each job, with numbers as numbers", () => {
  const rows = rowsOf(csvOf(batchOf([...COMPARED, record("old", { result: { text: "é".repeat(40_000) } })])));
  expect(rows[3]).toMatchObject({
    ...{ id: "web@codex", job: "web", agent: "codex", status: "failed", cost_usd: "0.25", insertions: "30" },
    error: expect.stringContaining("\nError: Cannot find module"),
  });
  expect(rows[8]).toMatchObject({ job: "old", cost_usd: "", files: "", answer: `${"é".repeat(32_000)}…` });
});

test("no cell of the CSV becomes a formula, whichever separator a spreadsheet expects", () => {
  const unit = fc.constantFrom(..."=+-@＝,;\"' \t\r\n\0a1", "\x1b[0m");
  const check = (text) => {
    const csv = csvOf(batchOf([record(text, { prompt: text, result: { text }, ...failure(text) })]));
    const [row, ...others] = rowsOf(csv);
    expect([Object.values(row).filter((cell) => /^\s*[=+\-@＝]/.test(cell)), others]).toEqual([[], []]);
    expect(csv).not.toMatch(/[;\t\n]"*[=+\-@＝]/);
    expect(row.answer.replace(/[' ]/g, "")).toBe(plainText(text).replace(/[' ]/g, ""));
  };
  fc.assert(fc.property(fc.string({ unit }), check), { seed: 1, numRuns: 500 });
});

test("the command writes CSV by the file's name, and names a file that it cannot write", async () => {
  const { state } = await runBatch([{ id: "a" }], onFake([{ text: "=1+1" }]));
  const place = { cwd: scratch(), env: {} };
  const write = (file) => reins(["batch", "report", "--state", state, "-o", file], place).done;
  expect(await write("jobs.CSV")).toMatchObject({ code: 0, stdout: "jobs.CSV\n" });
  expect(rowsOf(readFileSync(join(place.cwd, "jobs.CSV")))).toMatchObject([{ id: "a", answer: "'=1+1" }]);
  expect(await write("no/jobs.csv")).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot be written") });
});
