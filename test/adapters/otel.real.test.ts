import { SpanStatusCode } from "@opentelemetry/api";
import { expect, test } from "vitest";
import { ask, capabilities } from "../../src/index.ts";
import { withTracing } from "../../src/otel/index.ts";
import { realAgent } from "../support/bench.ts";
import { onEach } from "../support/matrix.ts";
import { recorder } from "../support/spans.ts";

const ms = ([seconds, nanoseconds]) => seconds * 1000 + nanoseconds / 1e6;

test.each(onEach("claude", "codex", "opencode", "copilot", "pi", "gemini"))(
  "%s: a turn has its calls and subagents beneath it",
  async (agent) => {
    const [t, r] = [await realAgent(agent), recorder()];
    const hasSubagents = (await capabilities(agent)).subagents.supported;
    const subagent = { prompt: "Look-around.", steps: [{ shell: "echo inner" }, { text: "Seen." }] };
    t.model.play([
      { shell: "echo private-output" },
      { shell: "rm -rf private-folder" },
      ...(hasSubagents ? [{ subagent }] : []),
      { text: "private-answer", times: "forever" },
    ]);
    const { model } = t.options();
    const options = t.options({
      permissions: { mode: "allow-all", deny: ["bash(rm *)"] },
      prices: { [model]: { inputUsdPerMillion: 1, outputUsdPerMillion: 1 } },
    });
    const result = await r.under("request", () =>
      ask("private-prompt", withTracing(options, { tracerProvider: r.tracerProvider })),
    );

    const [turn] = r.named(`invoke_agent ${agent}`);
    expect(r.parentOf(turn).name).toBe("request");
    expect(turn.attributes).toMatchObject({
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": agent,
      "gen_ai.agent.version": result.agentVersion,
      "gen_ai.conversation.id": result.sessionId,
      "gen_ai.request.model": model,
      "gen_ai.response.finish_reasons": ["stop"],
      "gen_ai.usage.input_tokens": result.usage.inputTokens,
      "gen_ai.usage.output_tokens": result.usage.outputTokens,
      "reins.cost.usd": result.usage.costUsd,
      "reins.turn.id": result.turnId,
      "reins.turn.denials": 1,
    });
    expect(result.usage.costUsd).toBeGreaterThan(0);
    const [ran, denied, inner] = r.named("execute_tool bash");
    expect([r.parentOf(ran), r.parentOf(denied)].map((span) => span === turn)).toEqual([true, true]);
    expect([ran.status.code, denied.status.code]).toEqual([SpanStatusCode.UNSET, SpanStatusCode.ERROR]);
    expect(denied.attributes).toMatchObject({
      "gen_ai.tool.call.id": result.denials[0].callId,
      "error.type": "denied",
      "reins.permission.decision": "deny",
      "reins.permission.by": "rule",
    });
    expect(r.dump()).not.toContain("private-");
    if (!hasSubagents) return;
    expect(r.paths()).toContainEqual(
      expect.stringMatching(
        `^request > invoke_agent ${agent} > execute_tool subagent > invoke_agent \\S+ > execute_tool bash$`,
      ),
    );
    const child = r.parentOf(inner);
    const times = [turn.startTime, child.startTime, inner.startTime, inner.endTime, child.endTime, turn.endTime].map(
      ms,
    );
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    expect(child.attributes["gen_ai.usage.input_tokens"]).toBe(agent === "claude" ? undefined : 200);
  },
);

test("a hand-over is one span, which is named for the agent that finished", async () => {
  const [first, second, r] = [await realAgent("codex"), await realAgent("claude"), recorder()];
  first.model.play([{ shell: "true" }, { error: { status: 429, retryAfterMs: 3_600_000 } }]);
  second.model.play([{ shell: "true" }, { text: "Done." }]);
  const { cwd, permissions, ...entry } = second.options();
  const result = await ask(
    "Go.",
    withTracing(first.options({ fallback: [entry] }), { tracerProvider: r.tracerProvider }),
  );
  expect(r.paths()).toEqual(["invoke_agent claude", ...Array(2).fill("invoke_agent claude > execute_tool bash")]);
  const [{ attributes, events, status }] = r.named("invoke_agent claude");
  expect(events.find(({ name }) => name === "reins.agent_switched").attributes).toEqual({
    "reins.from": "codex",
    "reins.to": "claude",
    "error.type": "rate_limited",
  });
  expect(attributes).toMatchObject({ "gen_ai.conversation.id": result.sessionId, "gen_ai.usage.input_tokens": 300 });
  expect([attributes["gen_ai.request.model"], status.code]).toEqual([undefined, SpanStatusCode.UNSET]);
});
