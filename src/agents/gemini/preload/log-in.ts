import { readFileSync, statSync } from "node:fs";
import * as util from "node:util";
import type { Config, Core } from "./core.ts";

/**
 * In a folder that it does not trust, Gemini CLI also drops the user's own `.env`, which may be the log-in (seen in
 * 0.72.0). It is read here, so that the key stays in Gemini CLI's process. The environment outranks it, as usual.
 */
export function loadUsersVariables(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  for (const [name, value] of Object.entries(util.parseEnv(readFileSync(path, "utf8")))) process.env[name] ??= value;
}

/**
 * Without a valid Google log-in, Gemini CLI opens a browser, or reads a code from the protocol's own input (seen in
 * 0.72.0). It fails instead if it has no browser and is not interactive, which it asks in that order, in one step.
 */
export function neverAskToLogIn({ Config }: Core): void {
  Config.prototype.isBrowserLaunchSuppressed = function (this: Config): boolean {
    this.isInteractive = () => false;
    queueMicrotask(() => Reflect.deleteProperty(this, "isInteractive"));
    return true;
  };
}
