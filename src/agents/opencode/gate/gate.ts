import type { DriverOptions, Host, ToolOffer } from "../../../driver/contract.ts";
import { type JsonObject, label, obj, str, strings } from "../../../support/json.ts";
import { startFailed } from "../../../support/problems.ts";
import type { EndpointRequest } from "../../../wire/shapes.ts";
import { type Calls, INVALID_TOOL } from "../calls.ts";
import { textBefore } from "../file-changes.ts";
import { anchoredPaths } from "../start/stand-in.ts";
import { hiddenTools } from "../tools.ts";
import type { CallRuling, MessageRules, PluginSettings, SessionTools, ToolOutcome } from "./plugin-protocol.ts";
import { nameTools, outcomeOf, serverConfigs } from "./session-tools.ts";

const CATCH_UP_MS = 2000;

/** What the plugin's requests need of the open session. */
export interface GuardedSession {
  /** Resolves once every event so far has been read. */
  catchUp(): Promise<void>;
  /** Takes the usage of the model call that made this tool call, ahead of OpenCode's own report. */
  countEarly(callId: string, usage: JsonObject): void;
  /** Why this model cannot be sent images, if it cannot. */
  refuseImages(model: string): string | undefined;
}

/** The host's end of the plugin. */
export class GateServer {
  /** Set before the first prompt. */
  session: GuardedSession | undefined;
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #calls: Calls;
  readonly #standIn: string;
  /** The directories where the plugin has loaded, each with the model that its settings name. */
  readonly #ready = new Map<unknown, { model: string | undefined }>();
  readonly #ownTools = new Map<string, ToolOffer>();
  #main: { id: string; directory: string } | undefined;

  constructor(options: DriverOptions, host: Host, calls: Calls, standIn: string) {
    this.#options = options;
    this.#host = host;
    this.#calls = calls;
    this.#standIn = standIn;
  }

  /** The handshake. OpenCode loads plugins before it answers for a directory, and skips a broken one silently. */
  guard(id: string, directory: string): { model: string | undefined } {
    const greeting = this.#ready.get(directory);
    if (greeting === undefined) {
      throw startFailed(
        'OpenCode did not load the plugin that carries the gate. Remove "--pure" from "args", or see its log for the cause.',
      );
    }
    this.#main = { id, directory };
    return greeting;
  }

  async handle({ path, body, signal }: EndpointRequest): Promise<unknown> {
    switch (path) {
      case "/settings":
        return this.#settings();
      case "/ready":
        return this.#greet(body);
      case "/message":
        return this.#rulesFor(body);
      case "/model":
        // The usage of the call before this one is in the stream by now.
        await this.session?.catchUp();
        return this.#host.calls.mayCallModel();
      case "/call":
        return this.#decide(body, signal);
      case "/tool":
        return this.#run(body.callID, signal);
      default:
        return {};
    }
  }

  #settings(): PluginSettings {
    const { cwd, systemPrompt, capped } = this.#options;
    return {
      cwd,
      addDirs: this.#options.addDirs,
      standIn: this.#standIn,
      systemPrompt,
      capped,
      servers: serverConfigs(this.#options),
    };
  }

  #greet({ directory, scratch, model, servers }: JsonObject): SessionTools {
    if (typeof scratch === "string") this.#host.events.emit({ type: "own_place", path: scratch, use: "scratch" });
    this.#ready.set(directory, { model: str(model) });
    const named = nameTools(this.#options.tools, strings(servers));
    for (const [name, tool] of named) this.#ownTools.set(name, tool);
    return { tools: Object.fromEntries(named) };
  }

  /** Runs an in-process tool, with the input that the gate let through. */
  async #run(callId: unknown, signal: AbortSignal): Promise<ToolOutcome> {
    const call = this.#calls.passed.get(callId)?.call;
    const tool = call && this.#ownTools.get(call.nativeTool);
    if (call === undefined || tool === undefined) return { output: "This call did not pass the gate.", isError: true };
    return outcomeOf(await this.#host.calls.callTool(tool.name, call.nativeInput, signal, call.callId));
  }

  /** Tools are hidden by the message, not by session rules: those are stored, and no later start could lift them. */
  #rulesFor({ sessionID, model, hasImages }: JsonObject): MessageRules {
    const { policy } = this.#host;
    const isMain = sessionID === this.#main?.id;
    const { providerID, modelID } = obj(model);
    return {
      hiddenTools: hiddenTools(policy),
      // OpenCode reads each @file in a subagent's prompt without a tool call, and the model writes that prompt.
      attachments: isMain ? !policy.restricts("read") : policy.mode === "allow-all" && policy.allowsAll("read"),
      appendSystemPrompt: isMain ? this.#options.appendSystemPrompt : undefined,
      refusal: isMain && hasImages ? this.session?.refuseImages(`${label(providerID)}/${label(modelID)}`) : undefined,
    };
  }

  async #decide(body: JsonObject, signal: AbortSignal): Promise<CallRuling> {
    const [id = "", tool = "unknown"] = [str(body.callID), str(body.tool)];
    this.#calls.asked.add(id);
    if (tool === INVALID_TOOL) return { allow: false, reason: str(obj(body.args).error) ?? "There is no such tool." };
    // This request can overtake the text that came before the call.
    await this.#host.events.drained();
    const callId = (await this.#calls.announced.wait(id, CATCH_UP_MS)) ?? id;
    // A command that runs as a subagent has another id, and no model call behind it.
    if (this.#options.capped && tool === "task" && callId === id) this.session?.countEarly(callId, obj(body.usage));
    const asked = this.#calls.describe(callId, body.sessionID, tool, body.args);
    const verdict = await this.#host.calls.gate(asked, { signal });
    if (verdict.decision === "deny") return { allow: false, reason: verdict.reason };

    const call = { ...asked, nativeInput: verdict.nativeInput ?? asked.nativeInput };
    const places = this.#options;
    this.#calls.passed.set(callId, { call, textBefore: textBefore(call, places, this.#host) });
    const anchored = anchoredPaths(call, places, this.#main?.directory === this.#standIn);
    return { allow: true, args: { ...verdict.nativeInput, ...anchored } };
  }
}
