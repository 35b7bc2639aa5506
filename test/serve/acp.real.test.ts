import { join } from "node:path";
import { expect, test } from "vitest";
import { agentsBin } from "../../scripts/commands.mjs";
import { isAlive, PROBE_SERVER, realAgent, scratch, until } from "../support/bench.ts";
import { BIN, launch } from "../support/cli.ts";
import { trust } from "../support/gemini.ts";
import { png } from "../support/images.ts";
import { FULL, onEach } from "../support/matrix.ts";
import { descendants, FAMILY_SCRIPT, familyPids } from "../support/processes.ts";
import { assertAcpFrame, choose, editor } from "../support/served.ts";

const AGENTS = ["claude", "codex", "opencode", "copilot", "pi", "gemini"];

async function served(agent) {
  const t = await realAgent(agent);
  const { env, model } = t.options();
  return { t, place: { cwd: t.cwd, env }, flags: ["-a", agent, "-m", model] };
}

/** Runs acpx, which prints the frames of both sides. Each is checked against the schema. */
async function acpx(words, { place, flags }) {
  const command = [process.execPath, BIN, "serve", "acp", ...flags].map((word) => `'${word}'`).join(" ");
  const ran = await launch(join(agentsBin, "acpx"), ["--agent", command, "--format", "json", ...words], place).done;
  const frames = ran.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ jsonrpc }) => jsonrpc);
  // Both sides number their requests, and the later of two with one id is answered first.
  const open = [];
  for (const frame of frames) {
    if (frame.method && "id" in frame) open.push(frame);
    const at = frame.method ? -1 : open.findLastIndex(({ id }) => id === frame.id);
    assertAcpFrame(frame, at < 0 ? undefined : open.splice(at, 1)[0].method);
  }
  const updates = frames.flatMap(({ params }) => params?.update ?? []);
  const chunks = updates.filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
  return { ...ran, frames, updates, said: chunks.map(({ content }) => content.text).join("") };
}

const WORK = [{ write: { path: "a.txt", content: "a\n" } }, { shell: "touch b.txt" }, { text: "That is all." }];

test.each(AGENTS)("acpx drives %s, and --deny-all holds", async (agent) => {
  const one = await served(agent);
  one.t.write({ "notes.txt": "The notes.\n" });
  one.t.model.play([{ read: "notes.txt" }, ...WORK]);
  const { code, frames, updates, said, stderr } = await acpx(["--deny-all", "exec", "Go on."], one);
  expect([code, said, frames.at(-1).result ?? frames.at(-2).result], stderr).toEqual([
    5,
    "That is all.",
    { stopReason: "end_turn" },
  ]);
  const asked = frames.filter(({ method }) => method === "session/request_permission");
  expect(asked.map(({ params }) => params.toolCall.title)).toEqual(["Edit a.txt", "Run touch b.txt"]);
  const ends = updates.map(({ status }) => status).filter((status) => ["completed", "failed"].includes(status));
  expect(ends).toEqual(["completed", "failed", "failed"]);
  expect([one.t.modelSaw("The notes."), one.t.has("a.txt"), one.t.has("b.txt")]).toEqual([true, false, false]);
});

test.runIf(FULL).each(AGENTS)(
  "under acpx --approve-all, %s does all that the operator has not denied",
  async (agent) => {
    const one = await served(agent);
    one.flags.push("--deny", "bash(touch *)");
    one.t.model.play(WORK);
    const { code, updates } = await acpx(["--approve-all", "exec", "Go on."], one);
    expect([code, one.t.read("a.txt"), one.t.has("b.txt")]).toEqual([0, "a\n", false]);
    const diff = { type: "diff", path: join(one.t.cwd, "a.txt"), oldText: null, newText: "a\n" };
    const { toolCallId } = updates.find(({ kind }) => kind === "edit");
    expect(Object.assign({}, ...updates.filter((update) => update.toolCallId === toolCallId))).toMatchObject({
      status: "completed",
      content: [diff],
    });
  },
);

test.runIf(FULL).each(AGENTS)("a saved session of acpx goes on in a new %s", async (agent) => {
  const one = await served(agent);
  one.t.model.play([{ text: "First answer." }, { text: "Second answer." }]);
  expect((await acpx(["sessions", "new"], one)).code).toBe(0);
  for (const prompt of ["One.", "Two."]) {
    expect((await acpx(["--ttl", "1", "prompt", prompt], one)).code).toBe(0);
    await new Promise((resolve) => setTimeout(resolve, 3000));
  }
  expect(one.t.lastRequest().raw).toMatch(/First answer.*Two\./s);
});

test.each(onEach(...AGENTS))("%s: a cancelled prompt, then the list, and a load in a new server", async (agent) => {
  const { t, place, flags } = await served(agent);
  t.write({ "family.sh": FAMILY_SCRIPT, "sub/.keep": "" });
  const first = await editor(flags, place);
  first.answer = () => choose("allow");
  const { sessionId } = await first.open();
  t.model.play([{ shell: "echo hello > a.txt" }, { text: "First answer." }, { shell: "./family.sh" }]);
  expect(await first.prompt(sessionId, "First question.")).toEqual({ stopReason: "end_turn" });
  const cancelled = first.prompt(sessionId, "Wait.");
  const [command] = await familyPids(t.cwd);
  first.notify("session/cancel", { sessionId });
  expect(await cancelled).toEqual({ stopReason: "cancelled" });
  await until(() => !isAlive(command));
  const processes = descendants(first.child.pid);
  expect(await first.end()).toBe(0);
  await until(() => !processes.some(isAlive));

  const second = await editor(flags, place);
  const { sessions } = await second.request("session/list", { cwd: t.cwd });
  expect(sessions).toMatchObject([{ sessionId, cwd: t.cwd }]);
  for (const [more, method] of [
    [{ sessionId, cwd: join(t.cwd, "sub") }, "session/load"],
    [{ sessionId, cwd: join(t.cwd, "sub") }, "session/resume"],
    [{ sessionId: "00000000-0000-4000-8000-000000000000" }, "session/load"],
  ])
    expect((await second.open(more, method)).error).toMatchObject({ code: -32002 });
  expect(second.said()).toBe("");
  expect((await second.open({ sessionId }, "session/load")).modes.currentModeId).toBe("ask");
  expect(second.frames.at(-1).result).toBeDefined();
  expect([second.said("user_message_chunk"), second.said()]).toEqual(["First question.Wait.", "First answer."]);
  expect(second.updates("tool_call")[0]).toMatchObject({ kind: "execute", title: "Run echo hello > a.txt" });
  t.model.play([{ text: "Second answer." }]);
  expect(await second.prompt(sessionId)).toEqual({ stopReason: "end_turn" });
  expect(t.lastRequest().raw).toContain("First answer.");
});

test.each(onEach(...AGENTS))(
  "%s: the editor's server, its choice of mode, and a log-in after a failure",
  async (agent) => {
    const { t, place, flags } = await served(agent);
    trust(t);
    const zed = await editor([...flags, "--client-mcp", "--mode", "allow-all"], place);
    const mcpServers = [{ name: "My probe", command: process.execPath, args: [PROBE_SERVER], env: [] }];
    const { sessionId } = await zed.open({ mcpServers });
    expect(await zed.request("session/set_mode", { sessionId, modeId: "ask" })).toEqual({});
    t.model.play([{ error: { status: 401 } }]);
    expect((await zed.prompt(sessionId)).error).toMatchObject({ code: -32000, data: { code: "auth" } });

    zed.answer = ({ params }) => choose(params.toolCall.kind === "other" ? "allow" : "deny");
    t.model.play([{ tool: { name: "mcp__My_probe__echo", input: { text: "hi" } } }, ...WORK]);
    expect(await zed.prompt(sessionId)).toEqual({ stopReason: "end_turn" });
    expect([t.modelSaw("echo: hi"), zed.asked().length, t.has("a.txt"), t.has("b.txt")]).toEqual([
      true,
      3,
      false,
      false,
    ]);
  },
);

test.each(onEach("codex", "claude", "opencode", "copilot", "pi", "gemini"))(
  "%s: the editor chooses a model, sends an image and a file, and hears how full the context is",
  async (agent) => {
    const { t, place } = await served(agent);
    const zed = await editor(["-a", agent], place);
    const { sessionId, configOptions } = await zed.open();
    const { currentValue, options } = configOptions.find(({ id }) => id === "model");
    const set = (value) => zed.request("session/set_config_option", { sessionId, configId: "model", value });
    expect((await set("no-such-model")).error.code).toBe(-32602);
    const { value } = options.findLast((one) => one.value !== currentValue) ?? options[0];
    expect((await set(value)).configOptions[1].currentValue).toBe(value);
    t.model.play([{ text: "Seen." }]);
    const image = png(1).toString("base64");
    const prompt = [
      { type: "image", data: image, mimeType: "image/png" },
      { type: "resource", resource: { uri: "file:///a.txt", text: "An unsaved line." } },
    ];
    expect(await zed.request("session/prompt", { sessionId, prompt })).toEqual({ stopReason: "end_turn" });
    expect([t.modelSaw(image), t.modelSaw("An unsaved line.")]).toEqual([true, true]);
    expect(t.lastRequest().model).toContain(value.replace(/.*\/|\[.*/g, ""));
    if (agent === "codex") await until(() => zed.updates("usage_update")[0]?.used === 110);
  },
);

test("a reply that was cut off is marked, and a session that was handed over is loaded whole", async () => {
  const { t, place, flags } = await served("codex");
  const claude = (await t.model.options("claude")).env;
  const both = { ...place, env: { ...claude, ...place.env, CLAUDE_CONFIG_DIR: scratch() } };
  const open = () => editor([...flags, "--fallback", "claude"], both, { session: { notices: {} } });
  const first = await open();
  const { sessionId } = await first.open();
  t.model.play([{ text: "Half a rep", fault: "drop" }, { text: "A whole reply." }]);
  await first.prompt(sessionId, "One.");
  expect(first.said()).toBe("Half a rep\n\n[The reply above was cut off and discarded.]\n\nA whole reply.");
  const limited = { error: { status: 429, retryAfterMs: 3_600_000 } };
  t.model.play([
    { reply: ({ model }) => (/claude/.test(model) ? { text: "Taken over." } : limited), times: "forever" },
  ]);
  expect(await first.prompt(sessionId, "Two.")).toEqual({ stopReason: "end_turn" });
  expect(first.updates("notice").map(({ title }) => title)).toContainEqual(expect.stringMatching(/^claude takes over/));
  await first.end();

  const second = await open();
  await second.open({ sessionId }, "session/load");
  expect(second.said()).toMatch(/A whole reply\..*Taken over\.$/s);
  expect(await second.prompt(sessionId, "Three.")).toEqual({ stopReason: "end_turn" });
  expect(t.lastRequest()).toMatchObject({ model: expect.stringContaining("claude"), raw: /Taken over/ });
});
