import type { AgentName } from "../core/types.ts";
import type { Driver } from "../driver/contract.ts";
import { problemsError } from "../support/problems.ts";

const DRIVERS: { [Agent in AgentName]: () => Promise<{ driver: Driver }> } = {
  claude: () => import("../agents/claude/driver.ts"),
  codex: () => import("../agents/codex/driver.ts"),
  opencode: () => import("../agents/opencode/driver.ts"),
  copilot: () => import("../agents/copilot/driver.ts"),
  pi: () => import("../agents/pi/driver.ts"),
  gemini: () => import("../agents/gemini/driver.ts"),
  "claude-terminal": () => import("../agents/claude-terminal/driver.ts"),
  acp: () => import("../agents/acp/driver.ts"),
  fake: () => import("../agents/fake/driver.ts"),
};

/** Every value that the `agent` option takes. */
export const agentNames: readonly AgentName[] = Object.freeze(Object.keys(DRIVERS) as AgentName[]);

/** Loads one driver and no other. Throws `invalid_options` for a name that is not in the table. */
export async function loadDriver(agent: unknown): Promise<Driver> {
  const known = agentNames.find((name) => name === agent);
  if (known !== undefined) return (await DRIVERS[known]()).driver;
  const { oneOf, optionProblems } = await import("../support/schema.ts");
  throw problemsError("invalid_options", optionProblems(oneOf(agentNames), agent, ["agent"]));
}
