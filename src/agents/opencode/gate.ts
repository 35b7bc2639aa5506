import type { DriverOptions } from "../../core/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import type { EndpointRequest, Host } from "../../core/host.ts";
import { type JsonObject, obj, str } from "../../core/json.ts";
import { settlesWithin } from "../../core/waiting.ts";
import { type Calls, INVALID_TOOL } from "./calls.ts";
import { textBefore } from "./file-changes.ts";
import type { CallRuling, MessageRules, PluginSettings } from "./plugin.ts";
import { anchoredPaths } from "./stand-in.ts";
import { hiddenTools } from "./tools.ts";

const CATCH_UP_MS = 2000;

/** The host's end of the plugin. */
export class GateServer {
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #calls: Calls;
  readonly #standIn: string;
  /** The directories where the plugin has loaded, each with the model that its settings name. */
  readonly #ready = new Map<unknown, { model: string | undefined }>();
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
      throw new ReinsError(
        "start_failed",
        'OpenCode did not load the plugin that carries the gate. Remove "--pure" from "args", or see its log for the cause.',
      );
    }
    this.#main = { id, directory };
    return greeting;
  }

  async handle({ path, body, signal }: EndpointRequest): Promise<PluginSettings | MessageRules | CallRuling | object> {
    if (path === "/call") return this.#decide(body, signal);
    if (path === "/message") return this.#rulesFor(body.sessionID);
    if (path === "/ready") this.#ready.set(body.directory, { model: str(body.model) });
    const { cwd, systemPrompt } = this.#options;
    return path === "/settings" ? { cwd, standIn: this.#standIn, systemPrompt } : {};
  }

  /** Tools are hidden by the message, not by session rules: those are stored, and no later start could lift them. */
  #rulesFor(sessionId: unknown): MessageRules {
    const { policy } = this.#host;
    const isMain = sessionId === this.#main?.id;
    return {
      hiddenTools: hiddenTools(policy),
      // OpenCode reads each @file in a subagent's prompt without a tool call, and the model writes that prompt.
      attachments: isMain ? !policy.restricts("read") : policy.mode === "allow-all" && policy.allowsAll("read"),
      appendSystemPrompt: isMain ? this.#options.appendSystemPrompt : undefined,
    };
  }

  async #decide(body: JsonObject, signal: AbortSignal): Promise<CallRuling> {
    const [id = "", tool = "unknown"] = [str(body.callID), str(body.tool)];
    if (tool === INVALID_TOOL) return { allow: false, reason: str(obj(body.args).error) ?? "There is no such tool." };
    // This request can overtake the text that came before the call.
    await this.#host.drained();
    const announced = this.#calls.announced(id);
    const callId = (await settlesWithin(announced, CATCH_UP_MS)) ? await announced : id;
    const asked = this.#calls.describe(callId, body.sessionID, tool, body.args);
    const verdict = await this.#host.gate(asked, { signal });
    if (verdict.decision === "deny") return { allow: false, reason: verdict.reason };

    const call = { ...asked, nativeInput: verdict.nativeInput ?? asked.nativeInput };
    const places = this.#options;
    this.#calls.passed.set(callId, { call, textBefore: textBefore(call, places) });
    const anchored = anchoredPaths(call, places, this.#main?.directory === this.#standIn);
    return { allow: true, args: { ...verdict.nativeInput, ...anchored } };
  }
}
