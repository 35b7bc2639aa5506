// The faults that depend on the transport, on each one. Before the handshake a badly behaved program stands in for the
// agent. After it, a recording of the real one is tampered with.
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ANY } from "../../src/cassettes/privacy/placeholders.ts";
import { agentNames, startSession } from "../../src/index.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { collect, failureOf, scratch } from "../support/bench.ts";
import { callersSide, replaying } from "../support/replay.ts";
import { TAPED_AGENTS, tampered } from "../support/tapes.ts";

describe.each(agentNames.filter((agent) => agent !== "fake"))("%s at its start", (agent) => {
  async function start(program, more) {
    const model = await startScriptedModel();
    onTestFinished(model.close);
    const options = await model.options(agent === "acp" ? "claude" : agent);
    const env = { ...options.env, ANTHROPIC_API_KEY: undefined };
    const binary = join(scratch({ agent: `#!/bin/sh\n${program}\n` }), "agent");
    return failureOf(
      startSession({ ...options, agent, env, binary, cwd: scratch(), permissions: { mode: "allow-all" }, ...more }),
    );
  }

  test("silence after a question is start_failed, and quotes it", async () => {
    const error = await start("printf 'Please log in: '; sleep 600", { timeouts: { startMs: 1500 } });
    expect(error).toMatchObject({ code: "start_failed", message: expect.stringContaining("Please log in:") });
  });

  test.each([
    ["a rejected flag", "echo 'unknown option' >&2; exit 2", "unknown option"],
    ["exit 0 before it reads", "exec <&-; exit 0", "code 0"],
    ["half a frame, with a child that keeps the pipe", "sleep 600 & printf '{\"id\":'", "code 0"],
    ["10 MB of noise", "yes filler | head -c 10000000 >&2; echo last words >&2; exit 1", "last words"],
  ])("%s is start_failed", async (_, program, cause) => {
    const { code, message } = await start(program);
    expect([code, message]).toEqual(["start_failed", expect.stringContaining(cause)]);
    expect(message.length).toBeLessThan(3000);
  });
});

const EXIT = { kind: "exit", value: { how: "exited with code 0", stderr: "" } };
const rpc = [
  { id: "odd", method: "levitate" },
  { jsonrpc: "2.0", id: "odd", error: ANY },
];
/** A request that reins does not know, and its one answer. OpenCode makes none: it has only events. */
const UNKNOWN_REQUESTS = {
  claude: [
    { type: "control_request", request_id: "odd", request: { subtype: "levitate" } },
    { type: "control_response", response: { subtype: "error", request_id: "odd", error: ANY } },
  ],
  pi: [
    { type: "extension_ui_request", id: "odd", method: "select" },
    { type: "extension_ui_response", id: "odd", cancelled: true },
  ],
  codex: rpc,
  copilot: rpc,
  gemini: rpc,
};

describe.each(TAPED_AGENTS)("%s in a turn", (agent) => {
  async function play(change, more) {
    const { session } = await replaying(agent, tampered(agent, change), { ...callersSide(), ...more });
    onTestFinished(() => session.close());
    return { session, ...(await collect(session.send("Go on."))) };
  }

  test("exit 0 with no final frame is a crash, and keeps the text so far", async () => {
    const { error, result } = await play((head) => [...head, { kind: "text", value: '{"type":"resu' }, EXIT]);
    expect([error.code, result.text]).toEqual(["agent_crashed", "Looking."]);
  });

  test("an exit right after the end keeps the success", async () => {
    const untilClose = (rest) => {
      const closing = rest.findIndex(({ value }) => /dispose|session\.destroy/.test(JSON.stringify(value)));
      return closing < 0 ? rest : rest.slice(0, closing);
    };
    const { result, session } = await play((head, rest) => [...head, ...untilClose(rest), EXIT]);
    expect([result.status, result.text, (await session.closed).code]).toEqual([
      "completed",
      "All done.",
      "agent_crashed",
    ]);
  });

  test("one event and then nothing is a timeout", async () => {
    expect((await play((head) => head, { timeouts: { idleMs: 300 } })).error.code).toBe("timeout");
  });

  test("noise and unknown frames become events, and change nothing", async () => {
    const noise = ["Welcome!", "null", { type: "from_the_future", method: "from/the/future" }, {}];
    const { of, result } = await play((head, rest, frame) => [...head, ...noise.map(frame), ...rest]);
    expect(of("unparsed").map(({ text }) => text)).toEqual(["Welcome!", "null"]);
    expect(of("native").map(({ raw }) => raw)).toEqual(expect.arrayContaining(noise.slice(2)));
    expect(result).toMatchObject({ status: "completed", messages: ["Looking.", "All done."], warnings: [] });
  });

  // The replay fails if an answer is missing, or comes twice.
  const [request, answer] = UNKNOWN_REQUESTS[agent] ?? [];
  if (request)
    test("an unknown request gets exactly one answer", async () => {
      const { result } = await play((head, rest, frame) => [
        ...head,
        frame(request),
        { kind: "send", value: answer },
        ...rest,
      ]);
      expect(result.status).toBe("completed");
    });

  test("a handler that throws is answered as a denial", async () => {
    const { onPermission } = callersSide();
    const throwing = (request) =>
      request.input.command.includes("refused") ? Promise.reject(new Error("Broken")) : onPermission(request);
    const anyReason = (entry) => JSON.parse(JSON.stringify(entry).replaceAll(/(?<=")No\.(?=\\*")/g, ANY));
    const { result } = await play((head, rest) => [...head, ...rest.map(anyReason)], { onPermission: throwing });
    expect(result).toMatchObject({
      status: "completed",
      denials: [{ by: "handler", reason: expect.stringContaining("Broken") }],
    });
  });
});
