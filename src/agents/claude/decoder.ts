import type { Connection, Emit, ServerState } from "../../driver/contract.ts";
import { isObject, type JsonObject, lookUp, num, obj, objects, str, strings } from "../../support/json.ts";
import { type FailureHints, rateLimitEvent, retryEvent } from "./failures.ts";
import { assistantEvents, toolResultEvents } from "./messages.ts";
import { messageUsage, UsageMeter } from "./usage.ts";

const QUIET_FRAMES = new Set(
  "command_lifecycle conversation_reset keep_alive tool_progress tool_use_summary auth_status".split(" "),
);
const QUIET_SYSTEM =
  /^(status|session_state_changed|task_\w+|background_tasks_changed|hook_(started|progress)|thinking_tokens|informational|commands_changed)$/;

const SERVER_STATES: Readonly<Record<string, ServerState["status"]>> = {
  connected: "connected",
  failed: "failed",
  "needs-auth": "needs_auth",
  disabled: "disabled",
};

/** Turns stream-json frames into events. */
export class Decoder {
  /** Reset for each turn by its reader. */
  hints: FailureHints = {};
  /** Where the login comes from when there is no API key. Only the handshake tells. */
  loginSource: string | undefined;
  /** The call that started each running task, by the task's id. */
  readonly taskCalls = new Map<unknown, string | undefined>();
  readonly #info: Connection["info"];
  readonly #emit: Emit;
  readonly meter: UsageMeter;
  /** The message that is streaming, by parent call. */
  readonly #streams = new Map<string | undefined, { id: string; model: string; usage: JsonObject }>();
  /** The id of the message in each assistant frame of the turn, by the frame's own. */
  readonly #messageIds = new Map<unknown, string>();
  /** The message that was cut at the model's limit, by parent call. The next reply continues it. */
  readonly #cutIds = new Map<string | undefined, string>();
  /** The limit that refuses requests. It is told only when it changes, so it outlasts a turn. */
  #refusal: JsonObject | undefined;
  #started = false;

  constructor(info: Connection["info"], resumed: boolean, emit: Emit) {
    this.#info = info;
    this.#emit = emit;
    this.meter = new UsageMeter(resumed);
  }

  decode(frame: JsonObject): void {
    const parentCallId = str(frame.parent_tool_use_id);
    switch (frame.type) {
      case "stream_event":
        return this.#streamEvent(obj(frame.event), parentCallId);
      case "assistant":
        if (frame.error === undefined) return this.#assistant(frame, parentCallId);
        // Its text is an error message, which the result repeats.
        if (parentCallId === undefined) this.hints = { kind: str(frame.error), limit: this.#limitIn(frame) };
        return;
      case "user":
        return toolResultEvents(frame).forEach(this.#emit);
      case "system":
        return this.#system(frame);
      case "result":
        for (const map of [this.#streams, this.#messageIds, this.#cutIds]) map.clear();
        return this.meter.result(frame, this.#info.model ?? "unknown").forEach(this.#emit);
      case "rate_limit_event": {
        const event = rateLimitEvent(frame);
        this.#refusal = event.status === "rejected" ? obj(frame.rate_limit_info ?? frame) : undefined;
        return this.#emit(event);
      }
      default:
        if (!QUIET_FRAMES.has(str(frame.type) ?? ""))
          this.#emit({ type: "native", unrecognized: str(frame.type) ?? "untyped" });
    }
  }

  #limitIn(frame: JsonObject): JsonObject | undefined {
    const own = obj(frame.api_error_params).rate_limit_info;
    return isObject(own) ? own : this.#refusal;
  }

  #assistant({ uuid, message, supersedes }: JsonObject, parentCallId: string | undefined): void {
    // A reply that Claude Code has dropped is named by the one that replaces it.
    for (const messageId of new Set(strings(supersedes).flatMap((one) => this.#messageIds.get(one) ?? [])))
      this.#emit({ type: "discarded", messageId, parentCallId });
    const id = this.#cutIds.get(parentCallId) ?? str(obj(message).id) ?? "";
    this.#messageIds.set(uuid, id);
    assistantEvents({ ...obj(message), id }, parentCallId).forEach(this.#emit);
  }

  #streamEvent(event: JsonObject, parentCallId: string | undefined): void {
    const stream = this.#streams.get(parentCallId);
    if (event.type === "content_block_delta") {
      const delta = obj(event.delta);
      const messageId = stream?.id ?? "";
      const [text, thinking] = [str(delta.text), str(delta.thinking)];
      if (text) this.#emit({ type: "text_delta", text, messageId, parentCallId });
      else if (thinking) this.#emit({ type: "thinking_delta", text: thinking, messageId, parentCallId });
    } else if (event.type === "message_start") {
      const { id, model, usage } = obj(event.message);
      // The result names the model as the session does, which may differ by a date or "[1m]".
      const main = this.#info.model ?? "unknown";
      const named = str(model) ?? main;
      this.#streams.set(parentCallId, {
        id: this.#cutIds.get(parentCallId) ?? str(id) ?? "",
        model: named.startsWith(main.replace(/\[.*/, "")) ? main : named,
        usage: obj(usage),
      });
    } else if (event.type === "message_delta" && stream !== undefined) {
      const final = Object.entries(obj(event.usage)).filter(([, value]) => value !== null);
      this.meter
        .call(stream.model, messageUsage({ ...stream.usage, ...Object.fromEntries(final) }))
        .forEach(this.#emit);
      this.#streams.delete(parentCallId);
      const { stop_reason: stop } = obj(event.delta);
      if (stop === "refusal") this.#emit({ type: "discarded", messageId: stream.id, parentCallId });
      if (stop === "max_tokens") this.#cutIds.set(parentCallId, stream.id);
      else this.#cutIds.delete(parentCallId);
    } else if (event.type === "message_stop" && stream !== undefined) {
      // A message that stops without its closing figures was cut off, and the retry streams it anew.
      this.#streams.delete(parentCallId);
      this.#emit({ type: "discarded", messageId: stream.id, parentCallId });
    }
  }

  #system(frame: JsonObject): void {
    const subtype = str(frame.subtype) ?? "";
    switch (subtype) {
      case "init":
        return this.#init(frame);
      case "task_started":
        return void this.taskCalls.set(frame.task_id, str(frame.tool_use_id));
      case "task_notification":
        return void this.taskCalls.delete(frame.task_id);
      case "api_retry":
        return this.#emit(retryEvent(frame));
      case "compact_boundary": {
        const { pre_tokens: before, post_tokens: after } = obj(frame.compact_metadata);
        return this.#emit({ type: "compaction", tokensBefore: num(before), tokensAfter: num(after) });
      }
      case "hook_response": {
        const outcome = frame.exit_code === 2 ? "blocked" : frame.outcome === "success" ? "success" : "error";
        const [event = "", output] = [str(frame.hook_event), str(frame.output) || undefined];
        return this.#emit({ type: "hook", source: "agent", event, outcome, output });
      }
      case "permission_denied":
        return this.#emit({
          type: "tool_refused",
          callId: str(frame.tool_use_id) ?? "",
          reason: str(frame.message) ?? "Denied by Claude Code.",
        });
      case "model_fallback":
      case "model_refusal_fallback":
        if (frame.scope !== "local") this.#info.model = str(frame.fallback_model) ?? this.#info.model;
        return this.#emit({
          type: "warning",
          message: str(frame.content) ?? "Claude Code fell back to another model.",
        });
      default:
        if (!QUIET_SYSTEM.test(subtype)) this.#emit({ type: "native", unrecognized: `system/${subtype}` });
    }
  }

  /** It opens every turn. The id changes after `/clear`. */
  #init(frame: JsonObject): void {
    const info = this.#info;
    info.sessionId = str(frame.session_id) ?? info.sessionId;
    info.model = str(frame.model) ?? info.model;
    info.agentVersion = str(frame.claude_code_version) ?? info.agentVersion;
    if (this.#started) return;
    this.#started = true;
    const mcpServers = objects(frame.mcp_servers)
      .filter(({ source }) => source !== "sdk")
      .map(({ name, status }) => {
        return { name: str(name) ?? "", status: lookUp(SERVER_STATES, status) ?? ("pending" as const) };
      });
    const keySource = str(frame.apiKeySource);
    const credentialSource = keySource === "none" ? this.loginSource : keySource;
    this.#emit({ type: "session_started", ...info, mcpServers, credentialSource });
  }
}
