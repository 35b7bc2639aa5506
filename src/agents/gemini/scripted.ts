import type { ScriptedAgent } from "../../driver/contract.ts";
import type { ScriptedSubscription } from "../../driver/scripted.ts";
import { lookUp, obj } from "../../support/json.ts";

const settings = (selectedType: string): string =>
  JSON.stringify({
    model: { name: scripted.models[0] },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType } },
  });

const ACCOUNT: Readonly<Record<string, object>> = {
  "/token": { access_token: "scripted-access-token", token_type: "Bearer", expires_in: 86_400 },
  "/v1internal:loadCodeAssist": { currentTier: { id: "standard-tier" }, cloudaicompanionProject: "scripted-project" },
  "/v1internal:listExperiments": {},
  "/v1internal:retrieveUserQuota": { buckets: [] },
  "/v1internal:fetchAdminControls": {},
  "/v1internal:recordCodeAssistMetrics": {},
};

/** A Google log-in to Code Assist. It is a federated one, since a personal token is checked at a fixed address of Google's. */
const subscription: ScriptedSubscription = {
  setUp: ({ url }) => ({
    files: {
      ".gemini/settings.json": settings("oauth-personal"),
      ".gemini/oauth_creds.json": JSON.stringify({
        type: "external_account_authorized_user",
        token_url: `${url}/token`,
        client_id: "scripted-client",
        client_secret: "scripted-secret",
        refresh_token: "scripted-refresh-token",
      }),
    },
    env: { CODE_ASSIST_ENDPOINT: url },
  }),
  serve: ({ path }) => lookUp(ACCOUNT, path),
  // It has one quota for each model, and tells of it only when it is used up.
  limit({ resetsInMs }) {
    const seconds = Math.ceil(resetsInMs / 1000);
    const wait = `${Math.floor(seconds / 3600)}h${Math.floor(seconds / 60) % 60}m${seconds % 60}s`;
    const details = [
      {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        reason: "QUOTA_EXHAUSTED",
        domain: "cloudcode-pa.googleapis.com",
      },
      { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${seconds}s` },
    ];
    const message = `You have exhausted your capacity on this model. Your quota will reset after ${wait}.`;
    return { body: { error: { code: 429, status: "RESOURCE_EXHAUSTED", message, details } } };
  },
};

export const scripted: ScriptedAgent = {
  models: ["gemini-2.5-pro", "gemini-2.5-flash-lite"],
  setUp: ({ url, apiKey }) => ({
    files: { ".gemini/settings.json": settings("gemini-api-key") },
    env: { GEMINI_API_KEY: apiKey, GOOGLE_GEMINI_BASE_URL: url },
  }),
  subscription,
  // Under the model `auto`, a small model first says which one should take the prompt.
  sideReply({ body }) {
    const { properties } = obj(obj(obj(body.request ?? body).generationConfig).responseJsonSchema);
    if ("complexity_score" in obj(properties)) return '{"complexity_reasoning":"Scripted.","complexity_score":100}';
    return "model_choice" in obj(properties) ? '{"reasoning":"Scripted.","model_choice":"pro"}' : undefined;
  },
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
  edit: (path, oldText, newText) => ({
    name: "replace",
    input: { file_path: path, instruction: "Replace the text.", old_string: oldText, new_string: newText },
  }),
  read: (path) => ({ name: "read_file", input: { file_path: path } }),
  plan: (items) => ({
    name: "write_todos",
    input: { todos: items.map(({ text, status }) => ({ description: text, status })) },
  }),
  mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`, input }),
};
