import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { runBatch } from "../../src/batch/index.ts";
import { readJobsFile } from "../../src/batch/input/jobs-file.ts";
import { formatTape } from "../../src/cassettes/tape.ts";
import { followLinks } from "../../src/files/links.ts";
import { ask, listAgents, loadAgent } from "../../src/index.ts";
import { parseShellLine } from "../../src/policy/shell-line.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { failureOf, scratch } from "../support/bench.ts";

const HEAD = 'format_version = 3\nname = "review"\ndescription = "Reviews."\nprompt_template = """Be\nbrief."""\n';
const definition = (text) => loadAgent(`${scratch({ "review.agent.toml": text })}/review.agent.toml`);

test("a definition is found with its suffix in capitals, and reads the same with CR alone", async () => {
  const cwd = scratch({ ".reins/agents/review.agent.TOML": HEAD.replaceAll("\n", "\r") });
  const [found] = await listAgents({ cwd });
  expect([found.name, found.options({ agent: "fake" }).systemPrompt]).toEqual(["review", "Be\nbrief."]);
});

test("jobs read the same with CR alone", () => {
  const folder = scratch({ "a.jsonl": '{"id":"a"}\r{"id":"b"}\r', "a.csv": "sep=;\rid\ra\rb\r" });
  for (const name of ["a.jsonl", "a.csv"])
    expect(readJobsFile(`${folder}/${name}`, ["id"]).map(({ fields }) => fields.id)).toEqual(["a", "b"]);
});

test("a plugin's hook finds its own folder", async () => {
  const command = `"$${"{CLAUDE_PLUGIN_ROOT}"}/bin/guard"`;
  const root = scratch({
    "hooks/hooks.json": { hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] } },
    "bin/guard": "#!/bin/sh\necho Guarded. >&2; exit 2",
  });
  const { options } = fakeAgent([{ shell: "true" }, { text: "Done." }]);
  const { denials } = await ask("Go.", { ...options, cwd: scratch(), hookSettings: `${root}/hooks/hooks.json` });
  expect(denials).toMatchObject([{ reason: "Guarded." }]);
});

test("nesting without end is refused with the limit", async () => {
  const limit = { code: "invalid_file", message: expect.stringContaining("the limit is 1000 levels") };
  expect(await failureOf(definition(`${HEAD}${"a.".repeat(100_000)}a = 1`))).toMatchObject(limit);
  const cwd = scratch({ "jobs.jsonl": `{"prompt":"Go.","a":${"[".repeat(100_000)}${"]".repeat(100_000)}}` });
  expect(await failureOf(runBatch(`${cwd}/jobs.jsonl`, { ...fakeAgent([]).options, cwd }))).toMatchObject(limit);
});

test("of many unknown keys, only the first are described", async () => {
  const keys = Array.from({ length: 5000 }, (_, index) => `key${index} = 1`).join("\n");
  expect((await failureOf(definition(HEAD + keys))).message).toMatch(/"key19" is not a known key. Nor are 4980 more.$/);
});

test("a recording too large to replay is not written", () => {
  const entries = Array(280).fill({ kind: "text", value: "a".repeat(2 ** 20) });
  expect(() => formatTape("fake", entries)).toThrow("a cassette can hold 256 MB");
});

test("a shell line of more than 10,000 words is not examined", () => {
  expect([4000, 20_000].map((count) => parseShellLine("cat a;".repeat(count)).understood)).toEqual([true, false]);
});

test("links are followed again once a long path has climbed back out of what does not exist", () => {
  const folder = scratch();
  symlinkSync("/elsewhere", `${folder}/link`);
  expect(followLinks(`${folder}/${"a/".repeat(10_000)}${"../".repeat(10_000)}link/b`)).toBe("/elsewhere/b");
});
