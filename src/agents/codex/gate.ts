import type { Host, NativeCall } from "../../driver/contract.ts";
import { Arrivals } from "../../driver/kit/turn.ts";
import { isObject, type JsonObject, label, obj, objects, str } from "../../support/json.ts";
import { startFailed } from "../../support/problems.ts";
import { McpToolServer } from "../../wire/mcp-server.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import type { Endpoint, EndpointRequest } from "../../wire/shapes.ts";
import { confinedLine } from "./sandbox.ts";
import type { Threads } from "./threads.ts";
import { TOOLS } from "./tools.ts";

export const GATE_SERVER = "reins_gate";
/** The wait for a person is bounded by `timeouts.permissionMs` alone. */
export const TIMEOUT_SECONDS = 2_000_000;
const CATCH_UP_MS = 250;
const PROOF = "ready";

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
    throw startFailed(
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

/** Has Codex call the gate's server. Requirements that list the allowed servers switch it off in silence (seen in 0.177.3). */
export async function proveGate(rpc: RpcPeer, threadId: string): Promise<void> {
  try {
    await rpc.request("mcpServer/tool/call", { threadId, server: GATE_SERVER, tool: PROOF }, UNTIMED);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    throw startFailed(
      `Codex did not connect to the MCP server "${GATE_SERVER}", which carries the gate. If its requirements list the allowed servers, ask your administrator to add that name, for the URLs that begin with "http://127.0.0.1:". ${error.message}`,
    );
  }
}

/** Why the gate's hook failed, if this notification says that it did. A denial is no failure. */
export function gateFailure(method: string, params: JsonObject): string | undefined {
  const run = obj(params.run);
  if (method !== "hook/completed" || !isGateRun(run)) return undefined;
  const error = objects(run.entries).find(({ kind }) => kind === "error");
  return error || run.status === "failed" ? (str(error?.text) ?? "no reason given") : undefined;
}

export const isGateRun = (run: JsonObject): boolean => run.source === "sessionFlags" && run.handlerType === "mcpTool";

/** Codex takes half a surrogate pair for a failure of the hook, as it does a blank reason (seen in 0.177.3). */
function answerText(answer: JsonObject): string {
  return JSON.stringify(answer, (_key, value: unknown) => str(value)?.replace(/\p{Surrogate}/gu, "\uFFFD") ?? value);
}

/** The MCP server behind the hook. It lists no tools, so the model cannot call it. */
export class GateServer {
  /** This turn's calls as the hook saw them, for Codex's own prompts, which name only an id. */
  readonly calls = new Map<string, NativeCall>();
  /** The calls whose hook Codex's output has reached. */
  readonly announced = new Arrivals();
  readonly #host: Host;
  readonly #threads: Threads;
  readonly #server = new McpToolServer(GATE_SERVER, {
    list: [],
    call: async (params, signal) => ({
      content: [{ type: "text", text: answerText(params.name === PROOF ? {} : await this.#decide(params, signal)) }],
    }),
  });

  constructor(host: Host, threads: Threads) {
    this.#host = host;
    this.#threads = threads;
  }

  reset(): void {
    this.calls.clear();
    this.announced.clear();
  }

  handle({ body, signal }: EndpointRequest): Promise<unknown> {
    return this.#server.answer(body, signal);
  }

  async #decide(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const { id, tool, input, cwd } = obj(params.arguments);
    const [callId = "", nativeTool = "unknown"] = [str(id), str(tool)];
    // This request can overtake the text that came before the call.
    await this.#host.events.drained();
    await this.announced.wait(callId, CATCH_UP_MS);
    const { parentCallId, reply } = this.#threads.get(str(obj(params._meta).threadId));
    // Under a cap, the reply that makes the call may be the one to pass it.
    if (reply.isSet) await reply.cleared();
    const call = { callId, parentCallId, nativeTool, nativeInput: isObject(input) ? input : { input }, cwd: str(cwd) };
    this.calls.set(callId, call);
    if (TOOLS[nativeTool]?.tool === "subagent") this.#threads.lastSpawn = callId;

    const verdict = await this.#host.calls.gate(call, { signal });
    const output = (fields: JsonObject): JsonObject => ({
      hookSpecificOutput: { hookEventName: "PreToolUse", ...fields },
    });
    if (verdict.decision === "deny")
      return output({
        permissionDecision: "deny",
        permissionDecisionReason: verdict.reason.trim() || "This call is denied.",
      });
    const { sandbox } = this.#host;
    const command = label((verdict.nativeInput ?? call.nativeInput).command);
    const updatedInput =
      sandbox && nativeTool === "Bash" ? { command: confinedLine(sandbox, command) } : verdict.nativeInput;
    return updatedInput ? output({ permissionDecision: "allow", updatedInput }) : {};
  }
}
