// Failures that only a real account meets, in the words that each CLI's source gives them.
import { expect, test } from "vitest";
import { verdictOf } from "../../src/agents/claude/failures.ts";
import { turnError as codexError } from "../../src/agents/codex/failures.ts";
import { failureOf as copilotFailure } from "../../src/agents/copilot/failures.ts";
import { failure as geminiError } from "../../src/agents/gemini/notices.ts";
import { turnError as opencodeError } from "../../src/agents/opencode/failures.ts";
import { failureOf as piFailure } from "../../src/agents/pi/failures.ts";
import { providerError } from "../../src/driver/kit/failures.ts";

const claude = (kind) => verdictOf({ is_error: true, terminal_reason: "api_error" }, { kind });
const codex = (codexErrorInfo, message) => codexError({ codexErrorInfo, message });
const opencode = (data) => opencodeError({ name: "APIError", data });
const pi = (message) => providerError(piFailure(message));

test.each([
  [claude("account_on_hold"), "billing", false],
  [claude("verification_required"), "auth", false],
  [claude("cloud_credential_error"), "auth", false],
  [codex("usageLimitExceeded", "Your workspace is out of credits."), "billing", false],
  [codex("usageLimitExceeded", "To use Codex with your ChatGPT plan, upgrade to Plus"), "billing", false],
  [codex("usageLimitExceeded", "You've hit your usage limit. Upgrade, or purchase more credits"), "rate_limited", true],
  [codex("policyCapacityUnavailable", "Please try again later."), "provider_error", true],
  [codex("other", "Missing environment variable: `KEY`."), "auth", false],
  [providerError(copilotFailure({ statusCode: 429, message: "You exceeded your current quota" })), "billing", false],
  [geminiError({ code: 429, message: "Your project has exceeded its monthly spending cap." }), "billing", false],
  [opencode({ statusCode: 401, message: "No.", responseBody: '{"type":"CreditsError"}' }), "billing", false],
  [opencode({ message: "Quota exceeded. Check your plan and billing details." }), "billing", false],
  [pi("You have hit your ChatGPT usage limit (plus plan)."), "rate_limited", true],
  [pi("Provided authentication token is expired."), "auth", false],
  [pi("OAuth refresh failed for anthropic: fetch failed"), "provider_error", true],
  [pi("Connection refused"), "provider_error", true],
])("%s is %s", (error, code, retryable) => {
  expect(error).toMatchObject({ code, retryable });
});

test("Pi's words for a plan's limit give its reset time", () => {
  const { retryAt } = pi("You have hit your ChatGPT usage limit (plus plan). Try again in ~120 min.");
  expect(Math.round((retryAt - Date.now()) / 3_600_000)).toBe(2);
});
