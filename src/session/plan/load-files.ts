import { problemsError } from "../../core/errors.ts";
import type { ServerTable } from "../../core/mcp.ts";
import { problemsWith } from "../../support/schema.ts";
import { pricesSchema, refuse } from "./check-options.ts";
import type { Plan } from "./plan.ts";
import type { Prices } from "../pricing.ts";

/** Completes a plan with the MCP servers and the prices, which may be in files. Throws if they are not valid. */
export async function loadFiles(plan: Plan): Promise<void> {
  const { prices, mcpServers } = plan.options;
  if (mcpServers !== undefined) plan.driverOptions.mcpServers = await loadServers(plan);
  plan.prices = typeof prices === "string" ? await loadPrices(prices) : (prices ?? {});
}

async function loadServers({ options, driverOptions, toolbox, warnings }: Plan): Promise<ServerTable> {
  const { loadMcpServers } = await import("../../tools/mcp-servers.ts");
  const loaded = loadMcpServers([options.mcpServers ?? []].flat(), driverOptions.env);
  warnings.push(...loaded.warnings);
  const shared = Object.keys(loaded.servers).filter((name) => toolbox.offers.some(({ server }) => server === name));
  refuse(shared.map((name) => `mcpServers.${name}: in-process tools use this name as their "server". Rename one.`));
  return loaded.servers;
}

async function loadPrices(path: string): Promise<Prices> {
  const prices = (await import("../../files/read-json.ts")).readJsonFile(path);
  const problems = problemsWith(pricesSchema, prices).map((problem) => `${path}: ${problem}`);
  if (problems.length > 0) throw problemsError("invalid_file", problems);
  return prices as Prices;
}
