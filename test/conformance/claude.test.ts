import { claudeParticulars } from "../support/claude.ts";
import { conformance } from "./suite.ts";

await conformance("claude", {
  ...claudeParticulars,
  inDepth: true,
  control: ["mcp_status"],
  search: {
    options: { args: ["--tools=Grep,Read,Edit,Write"] },
    steps: [{}, { glob: "*" }].map((more) => ({
      tool: { name: "Grep", input: { pattern: "word", output_mode: "content", ...more } },
    })),
  },
  nativeMode: "plan",
  dialog: {
    kind: "refusal_fallback_prompt",
    steps: [{ text: "No.", refusal: true, times: "forever" }],
    options: { model: "opus", native: { settings: { switchModelsOnFlag: false } } },
  },
  patient: (options) => ({ ...options, env: { ...options.env, CLAUDE_CODE_MAX_RETRIES: undefined } }),
});
