// A user's program, written against release 0.1.0. It must go on compiling and running as it is: do not adapt it.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import {
  type AgentEvent,
  agentNames,
  ask,
  type Capabilities,
  capabilities,
  checkHealth,
  defineTool,
  detectAgents,
  type ErrorCode,
  type Failure,
  type Hooks,
  installSkill,
  listAgents,
  listModels,
  loadAgent,
  loadSchema,
  mcpConfig,
  migrateAgent,
  type PermissionDecision,
  type PermissionRequest,
  ReinsError,
  type SchemaValue,
  type Session,
  type SessionOptions,
  startSession,
  type TurnResult,
  version,
} from "reins";
import { type BatchEvent, batchReport, type JobRecord, planBatch, readBatch, runBatch } from "reins/batch";
import type { TemporalBatchOptions, WorkerOptions } from "reins/temporal";
import { fakeAgent, findLeaks, goOffline, type ScriptStep, startScriptedModel } from "reins/testing";
import * as z from "zod";

goOffline();

function describe(event: AgentEvent): string | undefined {
  switch (event.type) {
    case "tool_call":
      return `call ${event.tool}`;
    case "permission":
      return `${event.decision} by ${event.by}`;
    case "file_changed":
      return `${event.change} ${event.diff?.includes("+noted")}`;
    case "question":
      return `answered ${event.answers?.join()}`;
    case "budget":
      return `${event.metric} ${event.threshold}`;
    case "result":
      return event.result.status;
    default:
      return undefined;
  }
}

async function sessions(): Promise<void> {
  const steps: ScriptStep[] = [
    { thinking: "First the ticket.", tool: { name: "ticket", input: { id: 12 } } },
    { write: { path: "notes.txt", content: "noted\n" } },
    { shell: "rm -rf build" },
    { shell: "npm publish" },
    { question: { question: "Which colour?", options: ["Red", "Blue"] } },
    { text: '{"open":1}', usage: { inputTokens: 500, outputTokens: 50 } },
  ];
  const fake = fakeAgent(steps);
  const points: string[] = [];
  const hooks: Hooks = {
    sessionStart: ({ resumed }) => void points.push(`start ${resumed}`),
    prompt: ({ prompt }) => (prompt.includes("secret") ? { decision: "deny", reason: "No." } : { context: "Friday." }),
    beforeTool: ({ tool }) => void points.push(tool),
    sessionEnd: ({ cause }) => points.push(cause),
  };
  const ticket = defineTool({
    name: "ticket",
    description: "Reads a ticket",
    input: z.object({ id: z.number() }),
    run: ({ id }, { signal }) => ({ id: id.toFixed(), aborted: signal.aborted }),
  });
  const onPermission = ({ input, suggestions }: PermissionRequest): PermissionDecision =>
    input.command === "npm publish"
      ? { decision: "deny", reason: "Later." }
      : { decision: "allow", remember: suggestions };
  const options: SessionOptions = {
    ...fake.options,
    cwd: ".",
    model: "fake",
    effort: "low",
    systemPrompt: "Be brief.",
    permissions: { mode: "edit", deny: ["bash(rm *)"], allow: ["bash(npm test *)"], writePaths: ["."] },
    budget: { maxCostUsd: 1, maxTotalTokens: 100_000, thresholds: { turns: [1] } },
    timeouts: { startMs: 60_000, idleMs: 60_000, turnMs: 60_000 },
    signal: new AbortController().signal,
    tools: [ticket],
    hooks,
    onPermission,
    onQuestion: ({ questions }) => questions.map(({ options }) => options[1]?.label ?? ""),
  };

  const session: Session = await startSession(options);
  const turn = session.send([{ type: "text", text: "Count the tickets." }], { output: z.object({ open: z.number() }) });
  const told: string[] = [];
  for await (const event of turn) told.push(describe(event) ?? "");
  assert.deepEqual(told.filter(Boolean), [
    ...["call ticket", "allow by rule", "call edit", "allow by mode", "created true"],
    ...["call bash", "deny by rule", "call bash", "deny by handler"],
    ...["call question", "allow by mode", "answered Blue", "turns 1", "completed"],
  ]);
  const result = await turn.result;
  const open: number | undefined = result.status === "completed" ? result.output.open : undefined;
  assert.deepEqual([open, result.changedFiles, result.denials.length], [1, [resolve("notes.txt")], 2]);
  assert.equal(session.usage.byModel.fake?.inputTokens, 1000);
  assert.equal((await session.contextUsage()).usedTokens, 550);

  await session.setModel("other");
  await session.setMode("read-only");
  fake.play([{ text: "Half", fault: "hang" }]);
  const slow = session.send("Go on.", { timeoutMs: 60_000 });
  for await (const { type } of slow) if (type === "text_delta") await slow.interrupt();
  assert.deepEqual([(await slow.result).status, (await slow.result).model], ["interrupted", "other"]);
  await assert.rejects(slow.steer("Too late."), { code: "turn_ended" });
  await session.close();
  assert.equal((await session.closed).code, "session_closed");
  assert.deepEqual(points, ["start false", "ticket", "edit", "bash", "question", "session_closed"]);

  const schema = { type: "array", items: { enum: ["a", "b"] } } as const;
  fake.play([{ text: '["a"]' }]);
  const again = await ask("And now?", { ...fake.options, resume: session.id, output: schema });
  const letters: SchemaValue<typeof schema> & ("a" | "b")[] = again.output;
  assert.deepEqual([letters, again.sessionId], [["a"], session.id]);
}

async function errors(): Promise<void> {
  const limited = fakeAgent([{ error: { status: 429, retryAfterMs: 60_000 } }]);
  const error: unknown = await ask("Go.", limited.options).catch((thrown) => thrown);
  assert.ok(error instanceof ReinsError && error instanceof Error && error.retryAt instanceof Date);
  const failed: TurnResult | undefined = error.result;
  const failure: Failure | undefined = failed?.error;
  const code: ErrorCode = error.code;
  assert.deepEqual([code, failure?.retryable, error.name], ["rate_limited", true, "ReinsError"]);

  class Own extends ReinsError {}
  const own = new Own("timeout", "Too slow.", { retryable: true, cause: error });
  assert.deepEqual([own.message, own.cause, own instanceof ReinsError], ["Too slow.", error, true]);
  assert.equal((error as unknown) instanceof Own, false);
  await assert.rejects(ask("", limited.options), { code: "invalid_options" });
  assert.equal((await checkHealth({ ...limited.options, timeoutMs: 60_000 })).error?.code, "rate_limited");
}

async function definitions(): Promise<void> {
  mkdirSync(".reins/agents", { recursive: true });
  writeFileSync("verdict.json", '{ "type": "boolean" }');
  const file = 'format_version = 3\nname = "review"\nagent = "fake"\nprompt_template = "Look for {focus}."\n';
  writeFileSync(".reins/agents/review.agent.toml", file);
  const review = await loadAgent("review", { cwd: "." });
  const { native } = fakeAgent([{ text: "true" }]).options;
  const options = review.options({ variables: { focus: "bugs" }, native });
  assert.equal((await ask("Review.", { ...options, output: await loadSchema("verdict.json") })).output, true);
  assert.deepEqual(
    (await listAgents()).map(({ name, variables }) => [name, variables]),
    [["review", ["focus"]]],
  );
  await assert.rejects(migrateAgent("missing.agent.json"), { code: "invalid_file" });
}

async function settings(): Promise<void> {
  const able: Capabilities = await capabilities("pi");
  assert.ok(able.gate.supported && !able.subagents.supported && able.subagents.reason !== "");
  assert.ok(agentNames.includes("claude-terminal") && /^\d+\./.test(version));
  const found = await detectAgents({ versions: false, env: { PATH: "" }, inheritEnv: false });
  assert.equal(found.find(({ agent }) => agent === "codex")?.installed, false);
  assert.deepEqual(await listModels(fakeAgent().options), [{ id: "fake" }]);

  const servers = mcpConfig("codex", { onWarning: assert.fail });
  assert.equal((await servers.add("docs", { command: "docs-server", env: { TOKEN: "made-up" } })).replaced, false);
  const [docs] = await servers.list();
  assert.deepEqual(docs?.type === "stdio" && docs.env, { TOKEN: "[hidden]" });
  assert.equal(await servers.remove("docs"), true);
  assert.match(readFileSync(await installSkill("claude"), "utf8"), /name: reins/);
}

async function batches(): Promise<void> {
  const events: BatchEvent["type"][] = [];
  const jobs = [{ id: "api" }, { id: "web" }];
  const options = {
    ...fakeAgent([{ text: "Moved.", times: "forever" }]).options,
    prompt: "Move {id} to ESM.",
    state: "state",
    concurrency: 2,
    verify: "true",
    maxCostUsd: 1,
    onProgress: ({ type }: BatchEvent) => void events.push(type),
  };
  assert.equal((await planBatch(jobs, options))[1]?.prompt, "Move web to ESM.");
  const batch = await runBatch(jobs, options);
  const records: JobRecord[] = [...(await readBatch(batch.state)).jobs()];
  assert.deepEqual([batch.completed, records[0]?.result?.text, events.at(-1)], [2, "Moved.", "job_ended"]);
  assert.match(batchReport(batch), /Moved\./);

  const remote: TemporalBatchOptions = { ...options, temporal: { address: "127.0.0.1:1", taskQueue: "agents" } };
  const worker: WorkerOptions = { temporal: remote.temporal, concurrency: 1 };
  const temporal = await import("reins/temporal");
  await assert.rejects(temporal.planBatch([], remote), { code: "invalid_options" });
  await assert.rejects(temporal.runBatch([], remote), { code: "invalid_options" });
  await assert.rejects(temporal.runWorker(worker), { code: "start_failed" });
}

async function testing(): Promise<void> {
  const replayed = await ask("Look around.", { agent: "codex", replay: "cassette.jsonl" });
  assert.deepEqual([replayed.text, await findLeaks("cassette.jsonl", { secrets: ["made-up"] })], ["Done.", []]);
  await using model = await startScriptedModel([{ text: "Hello." }]);
  const { agent, env, inheritEnv } = await model.options("claude");
  assert.deepEqual([agent, env.HOME !== "", inheritEnv, model.requests], ["claude", true, false, []]);
}

const parts = [sessions, errors, definitions, settings, batches, testing];
for (const part of parts) await part();
process.stdout.write(`${parts.map(({ name }) => name).join(" ")}\n`);
