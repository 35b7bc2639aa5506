import type { ServerTable } from "../../driver/contract.ts";
import { refuse, refuseFile } from "../../support/problems.ts";
import { problemsWith } from "../../support/schema.ts";
import type { Prices } from "../budget/pricing.ts";
import { pricesSchema } from "./check-options.ts";
import type { Plan } from "./plan.ts";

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
  refuseFile(path, problemsWith(pricesSchema, prices));
  return prices as Prices;
}
