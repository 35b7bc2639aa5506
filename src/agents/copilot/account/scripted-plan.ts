import type { ScriptedSubscription } from "../../../driver/scripted.ts";
import { type JsonObject, obj } from "../../../support/json.ts";
import { METHOD_NOT_FOUND } from "../../../wire/rpc.ts";

/** With no model named, Copilot takes the first of its own list that the plan has. */
const MODELS = ["claude-sonnet-5.5", "claude-sonnet-4.6", "gpt-5.5", "gpt-4o"];

/** GitHub's MCP server, which Copilot adds to each session that is logged in. This one has no tools. */
function githubServer({ id, method, params }: JsonObject): JsonObject {
  const { protocolVersion } = obj(params);
  const greeting = { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "scripted", version: "1" } };
  if (method === "initialize") return { jsonrpc: "2.0", id, result: greeting };
  if (method === "tools/list") return { jsonrpc: "2.0", id, result: { tools: [] } };
  return { jsonrpc: "2.0", id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
}

function model(id: string): JsonObject {
  return {
    id,
    name: id,
    model_picker_enabled: true,
    policy: { state: "enabled" },
    supported_endpoints: ["/chat/completions"],
    capabilities: {
      type: "chat",
      family: id,
      limits: { max_context_window_tokens: 128_000, max_prompt_tokens: 111_000, max_output_tokens: 16_000 },
      supports: { streaming: true, tool_calls: true, parallel_tool_calls: true, vision: true },
    },
  };
}

/** A made-up log-in to GitHub. */
export const subscription: ScriptedSubscription = {
  model: "claude-sonnet-4.6",
  setUp: ({ url }) => ({
    files: {},
    env: {
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_GITHUB_TOKEN: "gho_scripted",
      COPILOT_API_URL: url,
      COPILOT_DEBUG_GITHUB_API_URL: url,
      // If it cannot list the models, it turns to GitHub itself (seen in 1.0.102). This proxy opens no tunnel.
      HTTPS_PROXY: new URL(url).origin,
      NO_PROXY: "127.0.0.1",
    },
  }),
  serve({ path, body, url }) {
    if (path.startsWith("/mcp/")) return githubServer(body);
    if (path === "/models") return { data: MODELS.map(model) };
    if (path !== "/copilot_internal/user") return undefined;
    return {
      login: "scripted",
      copilot_plan: "individual",
      chat_enabled: true,
      endpoints: { api: url, telemetry: url },
    };
  },
  limit({ window, resetsInMs, isUsedUp }) {
    const code = window === "weekly" ? "user_weekly_rate_limited" : "user_global_rate_limited";
    return {
      headers: isUsedUp ? { "retry-after": String(Math.ceil(resetsInMs / 1000)) } : {},
      body: { error: { code, message: "You have reached your rate limit." } },
    };
  },
};
