import type { ContextUsage } from "../../core/types.ts";
import type { Connection, Emit } from "../../driver/contract.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { type JsonObject, lookUp, num, obj, objects, str, strings } from "../../support/json.ts";
import { rateLimitEvent, resetOf } from "./account/limits.ts";
import { retryEvent } from "./failures.ts";
import { type GateServer, isGateRun } from "./gate.ts";
import { ServerStates } from "./server-states.ts";
import type { Thread, Threads } from "./threads.ts";
import { callOf, resultOf, TOOLS } from "./tools.ts";
import { earlyUsage, totalUsage } from "./usage.ts";

const QUIET =
  /^(thread\/|turn\/(diff|moderation)|item\/(commandExecution|fileChange|mcpToolCall|plan|reasoning)\/|account\/|model\/|remoteControl\/|serverRequest\/|skills\/|app\/|deprecationNotice)/;
const QUIET_ITEMS = /^(userMessage|hookPrompt|functionCallOutput|(entered|exited)ReviewMode)$/;

/** Turns the app server's notifications into events. */
export class Decoder {
  credentialSource: string | undefined;
  context: ContextUsage = {};
  /** When the plan's full windows have all opened again. */
  retryAt: Date | undefined;
  readonly servers = new ServerStates();
  readonly #info: Connection["info"];
  readonly #threads: Threads;
  readonly #gate: GateServer;
  readonly #emit: Emit;
  #started = false;

  constructor(info: Connection["info"], threads: Threads, gate: GateServer, emit: Emit) {
    this.#info = info;
    this.#threads = threads;
    this.#gate = gate;
    this.#emit = emit;
  }

  decode(method: string, params: JsonObject): void {
    const thread = this.#threads.get(str(params.threadId));
    const { parentCallId } = thread;
    if (thread.reply.isSet && /^(rawResponse\/completed|turn\/completed|error)$/.test(method)) thread.reply.set(false);
    switch (method) {
      case "item/agentMessage/delta":
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta": {
        const messageId = str(params.itemId) ?? "";
        thread.streaming.add(messageId);
        const type = method === "item/agentMessage/delta" ? "text_delta" : "thinking_delta";
        return this.#emit({ type, text: str(params.delta) ?? "", messageId, parentCallId });
      }
      case "item/commandExecution/outputDelta":
        return this.#emit({ type: "tool_output", callId: str(params.itemId) ?? "", text: str(params.delta) ?? "" });
      case "turn/plan/updated":
        return this.#emit({ type: "plan", items: planItems(params.plan, "step"), parentCallId });
      case "item/started":
        return this.#itemStarted(obj(params.item), thread);
      case "item/completed":
        return this.#itemCompleted(obj(params.item), thread);
      case "turn/started":
        return this.#turnStarted(obj(params.turn), thread);
      case "turn/completed":
        this.#closeSilentCalls(thread, true);
        thread.streaming.clear();
        thread.turnId = undefined;
        return;
      case "thread/tokenUsage/updated":
        return this.#usage(params, thread);
      case "rawResponseItem/completed":
        if (/^(function|custom_tool)_call$/.test(str(obj(params.item).type) ?? "")) thread.reply.set(true);
        return;
      case "rawResponse/completed":
        return earlyUsage(params, thread, this.#info.model).forEach(this.#emit);
      case "hook/started":
      case "hook/completed":
        return this.#hook(obj(params.run), thread);
      case "error":
        if (params.willRetry !== true) return;
        this.#discard(thread);
        return this.#emit({ ...retryEvent(obj(params.error), ++thread.retries), parentCallId });
      case "account/rateLimits/updated": {
        const event = rateLimitEvent(obj(params.rateLimits));
        this.retryAt = resetOf(obj(params.rateLimits));
        return event && this.#emit(event);
      }
      case "mcpServer/startupStatus/updated":
        return this.#server(params, thread);
      case "warning":
      case "configWarning": {
        const message = str(params.message ?? params.summary) ?? "";
        // It says so on every start where bubblewrap is not installed, and then uses its own copy.
        return /bubblewrap on PATH/.test(message) ? undefined : this.#emit({ type: "warning", message });
      }
      default:
        if (!QUIET.test(method)) this.#emit({ type: "native", unrecognized: method });
    }
  }

  #turnStarted(turn: JsonObject, thread: Thread): void {
    Object.assign(thread, { turnId: str(turn.id), expected: false, hasRun: true, retries: 0 });
    thread.commands.clear();
    if (this.#started) return;
    this.#started = true;
    const mcpServers = this.servers.all;
    this.#emit({ type: "session_started", ...this.#info, mcpServers, credentialSource: this.credentialSource });
  }

  #itemStarted(item: JsonObject, thread: Thread): void {
    const id = str(item.id) ?? "";
    thread.silentCalls.delete(id);
    if (item.type === "commandExecution") thread.commands.add(id);
  }

  #itemCompleted(item: JsonObject, thread: Thread): void {
    const { parentCallId } = thread;
    const [id = "", type = ""] = [str(item.id), str(item.type)];
    for (const open of [thread.streaming, thread.silentCalls]) open.delete(id);
    if (type === "agentMessage" || type === "plan" || type === "reasoning") {
      const text = str(item.text) ?? [...strings(item.summary), ...strings(item.content)].join("\n\n");
      if (text !== "")
        this.#emit({ type: type === "reasoning" ? "thinking" : "text", text, messageId: id, parentCallId });
      return;
    }
    if (type === "contextCompaction") return this.#emit({ type: "compaction", parentCallId });
    const children =
      item.tool === "spawnAgent"
        ? strings(item.receiverThreadIds)
        : item.kind === "started"
          ? strings([item.agentThreadId])
          : [];
    for (const child of children) this.#threads.link(child, id, str(item.model));

    const [call, result] = [callOf(item), resultOf(item)];
    if (call !== undefined) this.#emit({ type: "tool_call", ...call, parentCallId });
    if (result !== undefined) this.#emit(result);
    else if (!QUIET_ITEMS.test(type)) this.#emit({ type: "native", unrecognized: `item/${type}`, parentCallId });
  }

  #usage(params: JsonObject, thread: Thread): void {
    const { last, modelContextWindow } = obj(params.tokenUsage);
    if (thread.parentCallId === undefined)
      this.context = { usedTokens: num(obj(last).totalTokens), maxTokens: num(modelContextWindow) };
    if (params.turnId === thread.turnId) this.#closeSilentCalls(thread, false);
    totalUsage(params, thread, this.#info.model).forEach(this.#emit);
  }

  /**
   * Some tools make no item, nor does a command or patch that Codex refuses. A step's usage follows its
   * tools, so by then they are over. Calls inside a code-mode script can outlast the step.
   */
  #closeSilentCalls(thread: Thread, turnIsOver: boolean): void {
    for (const callId of thread.silentCalls) {
      if (callId.startsWith("exec-") && !turnIsOver) continue;
      thread.silentCalls.delete(callId);
      const kind = lookUp(TOOLS, this.#gate.calls.get(callId)?.nativeTool)?.tool;
      const isError = kind !== undefined && kind !== "question";
      this.#emit({ type: "tool_result", callId, isError, output: isError ? "Codex did not carry out this call." : "" });
    }
  }

  #hook(run: JsonObject, thread: Thread): void {
    const finished = run.status !== "running";
    if (isGateRun(run)) {
      const callId = /\.toml:(.*)$/.exec(str(run.id) ?? "")?.[1] ?? "";
      if (!finished) this.#gate.announced.arrive(callId);
      else if (run.status === "completed") thread.silentCalls.add(callId);
    } else if (finished) {
      const event = (str(run.eventName) ?? "").replace(/^./, (letter) => letter.toUpperCase());
      const outcome = run.status === "completed" ? "success" : run.status === "failed" ? "error" : "blocked";
      const output =
        objects(run.entries)
          .flatMap((entry) => str(entry.text) ?? [])
          .join("\n") || undefined;
      this.#emit({ type: "hook", source: "agent", event, outcome, output, parentCallId: thread.parentCallId });
    }
  }

  #server(params: JsonObject, thread: Thread): void {
    const name = str(params.name) ?? "";
    const hasFailed = thread.parentCallId === undefined && this.servers.update(name, params.status);
    if (hasFailed && this.#started)
      this.#emit({ type: "warning", message: `The MCP server "${name}" failed to start.` });
  }

  #discard(thread: Thread): void {
    for (const messageId of thread.streaming)
      this.#emit({ type: "discarded", messageId, parentCallId: thread.parentCallId });
    thread.streaming.clear();
  }
}
