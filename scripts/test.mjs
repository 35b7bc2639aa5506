// `npm test`: installs what is missing, builds, and runs the tests. Arguments go to Vitest.
import { prepare } from "./commands.mjs";
import { findTemporal } from "./temporal.mjs";

prepare();
if (!findTemporal()) {
  const note = "The Temporal tests did not run: there is no `temporal` command. .ci/run installs one.\n";
  process.on("exit", () => process.stderr.write(note));
}
await import("./vitest.mjs");
