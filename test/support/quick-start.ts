import { fileURLToPath } from "node:url";

const cache = (name) => fileURLToPath(new URL(`../agents/node_modules/.cache/${name}`, import.meta.url));

/** Most of the suite's time goes into starting agents. These change only how their runtimes load code. */
export function quickToStart(options) {
  const env = {
    // Copilot CLI would unpack itself into each new HOME.
    COPILOT_PKG_CACHE_HOME: cache("copilot"),
    NODE_COMPILE_CACHE: cache("node"),
    // A test is over before Bun's optimising compilers pay off.
    BUN_JSC_useFTLJIT: "0",
    BUN_JSC_useOMGJIT: "0",
    BUN_JSC_thresholdForOptimizeAfterWarmUp: "30000",
  };
  return { ...options, env: { ...env, ...options.env } };
}
