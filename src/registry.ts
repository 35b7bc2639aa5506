import type { ClaudeOptions } from "./agents/claude/options.ts";
import type { ClaudeTerminalOptions } from "./agents/claude-terminal/options.ts";
import type { CodexOptions } from "./agents/codex/options.ts";
import type { FakeOptions } from "./agents/fake/options.ts";
import type { Driver } from "./driver/driver.ts";
import { ReinsError } from "./core/errors.ts";

/** The agents that reins can drive, each with the type of its `native` option. */
export interface NativeOptions {
  claude: ClaudeOptions;
  codex: CodexOptions;
  opencode: Record<string, never>;
  copilot: Record<string, never>;
  pi: Record<string, never>;
  gemini: Record<string, never>;
  "claude-terminal": ClaudeTerminalOptions;
  acp: Record<string, never>;
  fake: FakeOptions;
}

/** A value for the `agent` option. */
export type AgentName = keyof NativeOptions;

const DRIVERS: { [Agent in AgentName]: () => Promise<{ driver: Driver }> } = {
  claude: () => import("./agents/claude/driver.ts"),
  codex: () => import("./agents/codex/driver.ts"),
  opencode: () => import("./agents/opencode/driver.ts"),
  copilot: () => import("./agents/copilot/driver.ts"),
  pi: () => import("./agents/pi/driver.ts"),
  gemini: () => import("./agents/gemini/driver.ts"),
  "claude-terminal": () => import("./agents/claude-terminal/driver.ts"),
  acp: () => import("./agents/acp/driver.ts"),
  fake: () => import("./agents/fake/driver.ts"),
};

/** Every value that the `agent` option takes. */
export const agentNames: readonly AgentName[] = Object.freeze(Object.keys(DRIVERS) as AgentName[]);

/** Loads one driver and no other. Throws `invalid_options` for a name that is not in the table. */
export async function loadDriver(agent: unknown): Promise<Driver> {
  const known = agentNames.find((name) => name === agent);
  if (known !== undefined) return (await DRIVERS[known]()).driver;
  const { oneOf, problemsWith } = await import("./support/schema.ts");
  throw new ReinsError("invalid_options", problemsWith(oneOf(agentNames), agent, ["agent"]).join(" "));
}
