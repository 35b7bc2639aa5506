// Node loads this folder into Gemini CLI, so it imports nothing else of reins.
import { findCore } from "./core.ts";
import { loadUsersVariables, neverAskToLogIn } from "./log-in.ts";
import { narrowTemporaryFolder, recordSideCalls } from "./model-calls.ts";
import { type ServerOrders, startOwnServers } from "./servers.ts";

/** What the driver passes, as JSON. */
export interface Orders {
  servers: ServerOrders | undefined;
  /** The user's `.env`, where Gemini CLI would not load it. */
  variablesPath: string | undefined;
  /** The file for the usage of model calls outside the conversation. */
  usagePath: string;
}

export type OrdersVariable = "REINS_GEMINI_ORDERS";

const VARIABLE: OrdersVariable = "REINS_GEMINI_ORDERS";

const given = process.env[VARIABLE];
const core = given === undefined ? undefined : await findCore();
if (given !== undefined && core !== undefined) {
  // The commands and servers that Gemini CLI starts get the environment that the caller gave.
  delete process.env[VARIABLE];
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(`--import=${import.meta.url}`, "").trim() ?? "";
  if (process.env.NODE_OPTIONS === "") delete process.env.NODE_OPTIONS;
  const { servers, variablesPath, usagePath }: Orders = JSON.parse(given);
  const generator = core.LoggingContentGenerator?.prototype;
  neverAskToLogIn(core);
  if (variablesPath !== undefined) loadUsersVariables(variablesPath);
  if (servers !== undefined) startOwnServers(core, servers);
  if (generator !== undefined) {
    recordSideCalls(generator, usagePath);
    narrowTemporaryFolder(generator);
  }
}
