import type { ScriptedAgent } from "../../driver/contract.ts";
import { scripted as headless } from "../claude/scripted/scripted.ts";
import { subscriptionFor } from "../claude/scripted/subscription.ts";

const setUp: ScriptedAgent["setUp"] = (place) => ({
  files: {
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [place.apiKey.slice(-20)] },
    }),
  },
  env: {
    ...headless.setUp(place).env,
    // The folder to trust is not known yet. This trusts them all.
    CLAUDE_CODE_SANDBOXED: "1",
    // Otherwise every subagent runs in the background, whatever the script says.
    CLAUDE_CODE_FORK_SUBAGENT: "0",
  },
});

export const scripted: ScriptedAgent = { ...headless, setUp, subscription: subscriptionFor(setUp) };
