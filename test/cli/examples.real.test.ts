import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { git, realAgent, scratch, until } from "../support/bench.ts";
import { commandFolder, launch } from "../support/cli.ts";

const example = (name) => join(root, "examples", name);
const REVIEW = { verdict: "pass", findings: [{ file: "a.txt", problem: "A word is missing." }] };

/** Runs the workflow's last step as GitHub does, in a repository with one change. */
async function review(agent, steps) {
  const t = await realAgent(agent);
  for (const text of ["before\n", "the-changed-line\n"]) {
    if (t.has("a.txt")) git(t.cwd, "update-ref", "refs/remotes/origin/main", "HEAD");
    t.write({ "a.txt": text });
    git(t.cwd, "add", ".");
    git(t.cwd, "commit", "-qm", "A change");
  }
  const workflow = readFileSync(example("review/review.yml"), "utf8");
  const script = workflow.split("run: |\n").at(-1).replace("-a claude", `-a ${agent}`);
  const temporary = scratch({ "review.json": readFileSync(example("review/review.json"), "utf8") });
  const { env } = t.options();
  Object.assign(env, { PATH: `${commandFolder()}:${env.PATH}`, GITHUB_BASE_REF: "main", RUNNER_TEMP: temporary });
  t.model.play(steps);
  const outcome = await launch("bash", ["-eo", "pipefail", "-c", script], { cwd: t.cwd, env }).done;
  return { ...t, ...outcome, verdict: readFileSync(join(temporary, "verdict.json"), "utf8") };
}

test.each(["claude", "codex", "opencode", "copilot", "pi"])("the review step works on %s", async (agent) => {
  const run = await review(agent, [{ shell: "touch made" }, { text: JSON.stringify(REVIEW) }]);
  expect(run, run.stderr).toMatchObject({ code: 0, verdict: `${JSON.stringify(REVIEW)}\n` });
  expect([run.modelSaw("+the-changed-line"), run.has("made")]).toEqual([true, false]);
  expect(run.stderr).toMatch(/\$0\.\d{4}/);
});

test.each([
  ["invalid_output", [{ text: "Looks fine to me.", times: "forever" }]],
  ["budget_exceeded", [{ read: "a.txt", usage: { inputTokens: 1000, outputTokens: 30_000 }, times: "forever" }]],
])("the review step fails with %s, and prints no value", async (code, steps) => {
  const run = await review("claude", steps);
  expect(run).toMatchObject({ code: 1, verdict: "", stderr: expect.stringContaining(`error (${code})`) });
  expect(run.model.requests).toHaveLength(3);
});

test("the chat back end streams, asks for approval, interrupts, and resumes after a restart", async () => {
  const t = await realAgent("claude");
  let url;
  async function serve() {
    const env = { ...t.options().env, CHAT_TOKEN: "chat-token", PORT: "0" };
    const server = launch(process.execPath, [example("chat/server.mjs")], { cwd: t.cwd, env });
    url = await until(() => server.seen.stdout.trim());
    return server;
  }
  const post = (path, body = {}, token = "chat-token") =>
    fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
  async function say(id, text, steps, react = () => {}) {
    t.model.play(steps);
    const messages = [];
    const input = Readable.fromWeb((await post(`/chats/${id}/messages`, { text })).body);
    for await (const line of createInterface({ input })) await react(messages[messages.push(JSON.parse(line)) - 1]);
    return messages;
  }

  const first = await serve();
  expect((await post("/chats", {}, "wrong")).status).toBe(401);
  const { id } = await (await post("/chats")).json();
  const approve = ({ type, callId }) => type === "approval" && post(`/chats/${id}/approvals`, { callId, allow: true });
  expect(await say(id, "The word is quince.", [{ shell: "touch made" }, { text: "Made it." }], approve)).toMatchObject([
    { type: "approval", displayName: "Run touch made" },
    { type: "text", text: "Made " },
    { type: "text", text: "it." },
    { type: "done", status: "completed", text: "Made it." },
  ]);
  expect(t.has("made")).toBe(true);
  const stopped = await say(id, "Go on.", [{ text: "Half", fault: "hang" }], () => post(`/chats/${id}/interrupt`));
  expect(stopped.at(-1)).toMatchObject({ type: "done", status: "interrupted" });

  first.child.kill();
  await first.done;
  await serve();
  expect((await say(id, "Which word?", [{ text: "Quince." }])).at(-1).text).toBe("Quince.");
  expect(t.lastRequest().raw).toContain("The word is quince.");
  expect((await post("/chats/no-such-chat/interrupt")).status).toBe(404);
});
