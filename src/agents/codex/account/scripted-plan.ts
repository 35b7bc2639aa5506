import type { ScriptedSubscription } from "../../../driver/scripted.ts";

const ACCOUNT = "scripted-account";

/** A token with no signature, which names a plan and an account and does not expire. */
function token(): string {
  const claims = {
    email: "scripted@example.invalid",
    exp: 4_102_444_800,
    "https://api.openai.com/auth": { chatgpt_plan_type: "plus", chatgpt_account_id: ACCOUNT, chatgpt_user_id: "user" },
  };
  const parts = [{ alg: "none", typ: "JWT" }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  return `${parts.join(".")}.unsigned`;
}

/** A made-up log-in to ChatGPT. `config` gives the settings file, from the keys of the provider. */
export const subscription = (config: (url: string, credentials: string) => string): ScriptedSubscription => ({
  setUp: ({ url }) => ({
    files: {
      ".codex/config.toml": `chatgpt_base_url = "${url}/backend-api"\n${config(url, "requires_openai_auth = true")}`,
      ".codex/auth.json": JSON.stringify({
        auth_mode: "chatgpt",
        tokens: { id_token: token(), access_token: token(), refresh_token: "scripted", account_id: ACCOUNT },
        last_refresh: new Date().toISOString(),
      }),
    },
    env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/oauth/token` },
  }),
  serve({ path }) {
    if (!path.endsWith("/accounts/check")) return undefined;
    const routing = { workspace_backend_origin: "NO_CONSTRAINT", account_routing_override: "NO_CONSTRAINT" };
    return { accounts: [{ id: ACCOUNT, structure: "personal", plan_type: "plus", ...routing }] };
  },
  limit({ used, window, resetsAt, extraUsage }) {
    const [name, minutes] = window === "weekly" ? ["secondary", 10_080] : ["primary", 300];
    const seconds = Math.ceil(resetsAt.getTime() / 1000);
    return {
      headers: {
        [`x-codex-${name}-used-percent`]: String(used * 100),
        [`x-codex-${name}-window-minutes`]: String(minutes),
        [`x-codex-${name}-reset-at`]: String(seconds),
        "x-codex-credits-has-credits": String(extraUsage),
        "x-codex-credits-unlimited": "false",
      },
      body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at: seconds } },
    };
  },
});
