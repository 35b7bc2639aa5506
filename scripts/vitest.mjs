// Runs Vitest on what is already installed and built. Arguments are passed on.
import { join } from "node:path";
import { root, runIsolated } from "./commands.mjs";

runIsolated([process.execPath, join(root, "node_modules", "vitest", "vitest.mjs"), "run", ...process.argv.slice(2)]);
