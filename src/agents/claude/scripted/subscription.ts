import type { ScriptedAgent, ScriptedSubscription } from "../../../driver/scripted.ts";

const WINDOWS = { five_hour: ["five_hour", "5h"], weekly: ["seven_day", "7d"] } as const;
/** So far off that Claude Code never tries to refresh the token. */
const EXPIRES_AT = Date.UTC(2200, 0);

/** A made-up claude.ai log-in in the place of the API key that `setUp` gives. */
export function subscriptionFor(setUp: ScriptedAgent["setUp"]): ScriptedSubscription {
  return {
    setUp(place) {
      const { files, env: withKey } = setUp(place);
      const { ANTHROPIC_API_KEY: _key, ...env } = withKey;
      const claudeAiOauth = {
        accessToken: "scripted-access-token",
        refreshToken: "scripted-refresh-token",
        expiresAt: EXPIRES_AT,
        scopes: ["user:inference"],
        subscriptionType: "max",
      };
      return { files: { ...files, ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }) }, env };
    },
    limit({ window, used, resetsAt, extraUsage }) {
      const [claim, short] = WINDOWS[window];
      const reset = Math.ceil(resetsAt.getTime() / 1000);
      const fields = {
        // It stays "rejected" while extra usage pays for the requests.
        status: used >= 1 ? "rejected" : "allowed",
        reset,
        "representative-claim": claim,
        [`${short}-utilization`]: used,
        [`${short}-reset`]: reset,
        "overage-status": extraUsage ? "allowed" : "rejected",
      };
      const headers = Object.entries(fields).map(([key, value]) => [`anthropic-ratelimit-unified-${key}`, `${value}`]);
      return { headers: Object.fromEntries(headers) };
    },
  };
}
