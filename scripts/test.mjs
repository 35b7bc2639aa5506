// `npm test`: installs what is missing, builds, and runs the tests. Arguments go to Vitest.
import { prepare } from "./commands.mjs";
import { findProgram, hasPrivateMounts, PROGRAMS } from "./programs.mjs";

const notes = Object.entries(PROGRAMS)
  .filter(([name]) => !findProgram(name))
  .map(([name, tests]) => `Left out: the tests of ${tests}. They need \`${name}\`, which .ci/run installs.\n`);
process.on("exit", () => process.stderr.write(notes.join("")));
if (notes.length > 0 && process.env.REINS_LEAVE_NOTHING_OUT === "1") process.exit(1);
if (!hasPrivateMounts())
  notes.push(
    "Left out: the tests of Codex's requirements and of a batch in a container. They need private namespaces, from `unshare`.\n",
  );
prepare();
await import("./vitest.mjs");
