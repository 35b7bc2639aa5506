import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Host } from "../../driver/contract.ts";
import { type JsonObject, num, obj, str } from "../../support/json.ts";
import type { EndpointRequest } from "../../wire/shapes.ts";
import type { Gate } from "../claude/gate/gate.ts";
import { elicitation, permissionPrompt } from "../claude/requests.ts";
import type { Turns } from "./turns.ts";
import type { Watch } from "./watch.ts";

/** A hook overtakes the transcript, and waits so that the text before a call is reported before it. */
const CATCH_UP_MS = 1000;
/** Under a cap a call waits for its reply's usage, which is recorded only when the whole reply is. */
const REPLY_MS = 10 * 60_000;
const MOST_REMEMBERED_CALLS = 100;

/** Answers the hooks that reins gave Claude Code. */
export class HookServer {
  /** The size of the model's context, which hooks tell. */
  contextTokens: number | undefined;
  readonly #host: Host;
  readonly #gate: Gate;
  readonly #watch: Watch;
  readonly #turns: Turns;
  readonly #capped: boolean;
  /** A permission request names no call, so it is found by its tool and input. */
  readonly #gated: { id: unknown; key: string }[] = [];

  constructor(host: Host, gate: Gate, watch: Watch, turns: Turns, capped: boolean) {
    this.#host = host;
    this.#gate = gate;
    this.#watch = watch;
    this.#turns = turns;
    this.#capped = capped;
  }

  async handle({ body, signal }: EndpointRequest): Promise<JsonObject> {
    const { hooks } = this.#turns;
    this.contextTokens =
      (body.agent_id ? undefined : num(obj(body.context_window).context_window_size)) ?? this.contextTokens;
    hooks.open++;
    try {
      const answer = await this.#answer(body, signal);
      // A denial that arrived before the Escape would set off one more model call.
      const isStopping = this.#turns.isStopping || this.#host.calls.isStopping();
      if (isStopping && body.tool_name) await this.#watch.within(CATCH_UP_MS, () => signal.aborted);
      return answer;
    } finally {
      hooks.open--;
      hooks.lastAt = performance.now();
    }
  }

  async #answer(input: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const [host, watch] = [this.#host, this.#watch];
    const hookEventName = input.hook_event_name;
    switch (hookEventName) {
      case "UserPromptSubmit": {
        const goesOn =
          (await this.#turns.submitted(str(input.prompt) ?? "", input.prompt_id)) && (await host.calls.mayCallModel());
        return goesOn ? {} : { decision: "block", reason: "reins withdrew this prompt." };
      }
      case "PreToolUse":
        return this.#beforeTool(input, signal);
      case "PermissionRequest": {
        const at = this.#gated.findLastIndex(({ key }) => key === keyOf(input, input.tool_input));
        const id = at < 0 ? randomUUID() : this.#gated.splice(at, 1)[0]?.id;
        const decision = await permissionPrompt({ ...input, tool_use_id: id, input: input.tool_input }, host, signal);
        // An allow that carries input is checked anew, which opens the dialog for such as a trailing & (seen in 2.1.358).
        // Leaving plan mode is the reverse.
        if (input.tool_name !== "ExitPlanMode" && isDeepStrictEqual(decision.updatedInput, input.tool_input))
          delete decision.updatedInput;
        return { hookSpecificOutput: { hookEventName, decision } };
      }
      case "Elicitation":
        return { hookSpecificOutput: { hookEventName, ...(await elicitation(input, host, signal)) } };
      case "SubagentStop":
        await watch.within(CATCH_UP_MS, () => watch.transcripts?.answered.delete(input.agent_id) === true);
        return {};
      case "PostToolBatch":
        return (await host.calls.mayCallModel()) ? {} : { continue: false };
      default:
        return {};
    }
  }

  async #beforeTool(input: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const watch = this.#watch;
    this.#gate.arrive(input);
    const isRecorded = (): boolean => signal.aborted || watch.transcripts?.calls.has(input.tool_use_id) === true;
    await watch.within(this.#capped ? REPLY_MS : CATCH_UP_MS, isRecorded);
    const answer = await this.#gate.answer(input, watch.transcripts?.parentOf(input.agent_id), signal);
    const { updatedInput = input.tool_input } = obj(answer.hookSpecificOutput);
    if (this.#gated.push({ id: input.tool_use_id, key: keyOf(input, updatedInput) }) > MOST_REMEMBERED_CALLS)
      this.#gated.shift();
    return answer;
  }
}

function keyOf({ agent_id: agent, tool_name: tool }: JsonObject, input: unknown): string {
  return JSON.stringify([agent, tool, input]);
}
