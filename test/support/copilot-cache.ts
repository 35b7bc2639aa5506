import { fileURLToPath } from "node:url";

const CACHE = fileURLToPath(new URL("../agents/node_modules/.cache/copilot", import.meta.url));

/** Copilot CLI unpacks itself into each new HOME, which takes seconds. Tests share one unpacked copy. */
export function withSharedCache(options) {
  return { ...options, env: { ...options.env, COPILOT_PKG_CACHE_HOME: CACHE } };
}
