import { randomBytes } from "node:crypto";
import type { ModelRequest, ScriptCalls, ScriptStep } from "../core/script.ts";
import type { ModelCalls, ScriptedAgent } from "../driver/contract.ts";
import type { ScriptedSubscription } from "../driver/scripted.ts";
import { isUsedUp, Track, tokensOf } from "../script/steps.ts";
import type { JsonObject } from "../support/json.ts";
import type { Reply } from "./providers/provider.ts";

/** A conversation's steps, and the calls that its last step still needs. */
class Speaker extends Track {
  followUps: NonNullable<ModelCalls["followUp"]>[] = [];
}

const FREE = { inputTokens: 0, outputTokens: 0 };

/** Chooses the reply to each request: the next step of the main script, or of the subagent that is asking. */
export class Player {
  readonly #main: Speaker;
  readonly #subagents = new Map<string, Speaker>();

  constructor(steps: readonly ScriptStep[]) {
    this.#main = new Speaker(steps);
  }

  next(
    request: ModelRequest,
    agent: ScriptedAgent,
    plan: ScriptedSubscription | undefined,
  ): { step: ScriptStep; reply: Reply } {
    const aside = agent.sideReply?.(request);
    if (aside !== undefined) return { step: {}, reply: reply(request, { text: aside, usage: FREE }, []) };

    const asking = [...this.#subagents].findLast(([prompt]) => request.userTexts.some((text) => text.includes(prompt)));
    const current = asking?.[1] ?? this.#main;
    const followUps = current.followUps.splice(0).flatMap((followUp) => followUp(request) ?? []);
    const step: ScriptStep =
      followUps.length > 0
        ? { usage: FREE }
        : withLimit(
            current.next(() => request),
            plan,
          );
    const calls = [...followUps, ...[step, ...(step.calls ?? [])].flatMap((one) => this.#calls(one, agent, request))];
    current.followUps = calls.flatMap(({ followUp }) => followUp ?? []);
    const waitMs = step.error?.retryAfterMs;
    const reset = waitMs !== undefined && { "retry-after": String(Math.ceil(waitMs / 1000)) };
    const headers = { ...(step.error && agent.errorHeaders), ...reset, ...step.headers };
    return { step: { ...step, headers }, reply: reply(request, step, calls) };
  }

  #calls(step: ScriptCalls, agent: ScriptedAgent, request: ModelRequest): (ModelCalls & Pick<ScriptCalls, "id">)[] {
    const { shell, write, edit, read, subagent, question, plan, tool } = step;
    const lacks = (what: string): never => {
      throw new Error(`The script has a ${what} step, and this agent has no tool for that.`);
    };
    if (subagent) this.#subagents.set(subagent.prompt, new Speaker(subagent.steps));
    const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool?.name ?? "") ?? [];
    const calls = [
      read !== undefined && agent.read(read, request),
      write && agent.write(write.path, write.content, request),
      edit && agent.edit(edit.path, edit.oldText, edit.newText, request),
      shell !== undefined && agent.shell(shell, request),
      subagent && (agent.subagent?.(subagent.prompt, subagent.background ?? false, request) ?? lacks("subagent")),
      question && (agent.question?.(question.question, question.options, request) ?? lacks("question")),
      plan && (agent.plan?.(plan, request) ?? lacks("plan")),
      tool &&
        (server && name
          ? agent.mcp(server, name, tool.input ?? {}, request)
          : (agent.named ?? named)(tool.name, tool.input ?? {}, request)),
    ];
    return calls.flatMap((call) => (typeof call === "object" ? { ...call, id: step.id } : []));
  }
}

/** A step's limit as headers and an error. With an API key, a limit is a plain 429 that says when to try again. */
function withLimit(step: ScriptStep, plan: ScriptedSubscription | undefined): ScriptStep {
  if (step.limit === undefined) return step;
  const { resetsInMs, used = 1, window = "five_hour", extraUsage = false } = step.limit;
  const limit = {
    resetsInMs,
    used,
    window,
    extraUsage,
    resetsAt: new Date(Date.now() + resetsInMs),
    isUsedUp: isUsedUp(step.limit),
  };
  const { headers, body } = plan?.limit(limit) ?? {};
  const error = { status: 429, body, retryAfterMs: plan ? undefined : resetsInMs };
  return {
    ...step,
    headers: { ...headers, ...step.headers },
    error: step.error ?? (limit.isUsedUp ? error : undefined),
  };
}

/** Where an in-process tool goes by MCP, the agent puts its server before its name. */
function named(name: string, input: JsonObject, { tools }: ModelRequest): ModelCalls {
  return { name: tools.includes(name) ? name : (tools.find((one) => one.endsWith(`_${name}`)) ?? name), input };
}

function reply(request: ModelRequest, step: ScriptStep, calls: (ModelCalls & Pick<ScriptCalls, "id">)[]): Reply {
  // Ids stay unique when a session is resumed against another server.
  const id = randomBytes(8).toString("hex");
  return {
    id,
    model: request.model,
    thinking: step.thinking,
    text: step.text,
    cut: step.refusal ? "refusal" : step.truncated ? "length" : undefined,
    calls: calls.map((call, index) => ({ ...call, id: call.id ?? `${id}${index}` })),
    usage: tokensOf(step),
  };
}
