import { ReinsError } from "../../core/errors.ts";
import type { Endpoint, EndpointRequest, Host } from "../../driver/host.ts";
import { isObject, type JsonObject, label, obj, objects, str } from "../../support/json.ts";
import type { NativeCall } from "../../driver/tool-table.ts";
import { type Deferred, deferred, settlesWithin } from "../../support/waiting.ts";
import { McpToolServer } from "../../wire/mcp-server.ts";
import type { Threads } from "./threads.ts";
import { TOOLS } from "./tools.ts";

export const GATE_SERVER = "reins_gate";
/** The wait for a person is bounded by `timeouts.permissionMs` alone. */
export const TIMEOUT_SECONDS = 2_000_000;
const CATCH_UP_MS = 250;

const placeholder = (name: string): string => `"\${${name}}"`;
const INPUT = `{tool=${placeholder("tool_name")},input=${placeholder("tool_input")},id=${placeholder("tool_use_id")},cwd=${placeholder("cwd")}}`;
// Without onFailure, a hook that fails lets the call run.
const HANDLER = `{type="mcp_tool",server="${GATE_SERVER}",tool="gate",input=${INPUT},timeout=${TIMEOUT_SECONDS},onFailure="block"}`;

/** Approvals miss calls that match the user's allow rules, so the gate is a hook, served over MCP from this process. */
export const GATE_ARGS = ["--enable", "hooks", "-c", `hooks.PreToolUse=[{matcher=".*",hooks=[${HANDLER}]}]`];

/** The thread settings that switch the gate on. Codex skips a hook that is not trusted, and says nothing. */
export function gateConfig(listing: JsonObject, { url, token }: Endpoint): JsonObject {
  const hooks = objects(listing.data).flatMap((folder) => objects(folder.hooks));
  const hook = hooks.find(({ server, source }) => server === GATE_SERVER && source === "sessionFlags");
  if (hook === undefined) {
    throw new ReinsError(
      "start_failed",
      "Codex did not load the hook that carries the gate. Update Codex, and check that hooks are not forbidden.",
    );
  }
  return {
    "hooks.state": { [label(hook.key)]: { trusted_hash: hook.currentHash, enabled: true } },
    [`mcp_servers.${GATE_SERVER}`]: {
      url,
      http_headers: { Authorization: `Bearer ${token}` },
      required: true,
      tool_timeout_sec: TIMEOUT_SECONDS,
    },
  };
}

/** The MCP server behind the hook. It lists no tools, so the model cannot call it. */
export class GateServer {
  /** This turn's calls as the hook saw them, for Codex's own prompts, which name only an id. */
  readonly calls = new Map<string, NativeCall>();
  readonly #host: Host;
  readonly #threads: Threads;
  readonly #announced = new Map<string, Deferred<void>>();
  readonly #server = new McpToolServer(GATE_SERVER, {
    list: [],
    call: async (params, signal) => ({
      content: [{ type: "text", text: JSON.stringify(await this.#decide(params, signal)) }],
    }),
  });

  constructor(host: Host, threads: Threads) {
    this.#host = host;
    this.#threads = threads;
  }

  /** Codex's output has reached the start of the hook for a call. */
  announce(callId: string): void {
    this.#announcement(callId).resolve();
  }

  reset(): void {
    this.calls.clear();
    this.#announced.clear();
  }

  handle({ body, signal }: EndpointRequest): Promise<unknown> {
    return this.#server.answer(body, signal);
  }

  async #decide(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const { id, tool, input, cwd } = obj(params.arguments);
    const [callId = "", nativeTool = "unknown"] = [str(id), str(tool)];
    // This request can overtake the text that came before the call.
    await this.#host.drained();
    await settlesWithin(this.#announcement(callId).promise, CATCH_UP_MS);
    const { parentCallId, reply } = this.#threads.get(str(obj(params._meta).threadId));
    // Under a cap, the reply that makes the call may be the one to pass it.
    if (reply !== undefined) await reply.promise;
    const call = { callId, parentCallId, nativeTool, nativeInput: isObject(input) ? input : { input }, cwd: str(cwd) };
    this.calls.set(callId, call);
    if (TOOLS[nativeTool]?.tool === "subagent") this.#threads.lastSpawn = callId;

    const verdict = await this.#host.gate(call, { signal });
    const output = (fields: JsonObject): JsonObject => ({
      hookSpecificOutput: { hookEventName: "PreToolUse", ...fields },
    });
    if (verdict.decision === "deny")
      return output({ permissionDecision: "deny", permissionDecisionReason: verdict.reason });
    return verdict.nativeInput ? output({ permissionDecision: "allow", updatedInput: verdict.nativeInput }) : {};
  }

  #announcement(callId: string): Deferred<void> {
    const announcement = this.#announced.get(callId) ?? deferred();
    this.#announced.set(callId, announcement);
    return announcement;
  }
}
