import { existsSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import type { Environment } from "../process/environment.ts";
import { unsupported } from "../support/problems.ts";
import type { Driver } from "./driver.ts";

/** The file in which the scripted model leaves its address in each scratch HOME. */
export const SCRIPTED_MARK = ".scripted-model";
/** It lies beside that file where the log-in is to a plan. */
export const SUBSCRIPTION_MARK = ".scripted-subscription";
export const SCRIPTED_API_KEY = "scripted-model-api-key";

type Agent = Pick<Driver, "displayName" | "scripted" | "configVariables">;

/** Under REINS_OFFLINE, throws unless the agent would reach the scripted model and no other. */
export async function refuseIfOffline(agent: Agent, env: Environment): Promise<void> {
  if ([process.env, env].every(({ REINS_OFFLINE = "" }) => /^(0|false|)$/i.test(REINS_OFFLINE))) return;
  const doubt = await doubtAbout(agent, env);
  if (doubt === undefined) return;
  throw unsupported(
    `REINS_OFFLINE is set, and ${agent.displayName} could reach a real model: ${doubt}. Use the fake agent, a cassette or the scripted model.`,
  );
}

async function doubtAbout(agent: Agent, env: Environment): Promise<string | undefined> {
  const { HOME: home = "" } = env;
  const textOf = (folder: string, name: string): string =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";
  const url = home && textOf(home, SCRIPTED_MARK);
  if (!url.startsWith("http://127.0.0.1:")) return "its HOME is not one that the scripted model set up";
  const scripted = await agent.scripted?.();
  const login = existsSync(join(home, SUBSCRIPTION_MARK)) ? scripted?.subscription : scripted;
  const setUp = login?.setUp({ url: `${url}agent`, home, apiKey: SCRIPTED_API_KEY });
  const pointing = (table: Record<string, string> = {}): string[] =>
    Object.keys(table).filter((name) => table[name]?.includes(url));
  const [astray] = [
    ...pointing(setUp?.env).filter((name) => !env[name]?.startsWith(url)),
    ...pointing(setUp?.files).filter((name) => !textOf(home, name).includes(url)),
  ];
  if (astray !== undefined) return `${astray} does not point at the scripted model`;
  const isScratch = (folder: string): boolean =>
    [home, tmpdir(), realpathSync(tmpdir())].some((one) => (folder + sep).startsWith(one + sep));
  const [foreign] = [
    ...Object.keys(agent.configVariables?.("") ?? {}).filter((name) => env[name] && !isScratch(env[name])),
    ...Object.keys(env).filter(
      (name) => name.endsWith("_API_KEY") && env[name] !== SCRIPTED_API_KEY && !setUp?.env[name],
    ),
  ];
  return foreign && `${foreign} may lead to an account`;
}
