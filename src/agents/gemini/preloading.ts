import { pathToFileURL } from "node:url";
import program from "#embedded/gemini-preload";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { followLinks } from "../../files/links.ts";
import type { Orders, OrdersVariable } from "./preload/main.ts";

/** The variables that make Node load the folder `preload` into Gemini CLI. */
export async function preloading(
  { env }: DriverOptions,
  host: Host,
  orders: Orders,
): Promise<Record<OrdersVariable | "NODE_OPTIONS", string>> {
  // The program removes this flag by its own address, which is its real path.
  const path = await host.process.privateFile("preload.mjs", program);
  const preload = pathToFileURL(followLinks(path)).href;
  return {
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --import=${preload}`.trim(),
    REINS_GEMINI_ORDERS: JSON.stringify(orders),
  };
}
