// `npm test`: installs what is missing, builds, and runs the tests. Arguments go to Vitest.
import { prepare } from "./commands.mjs";

prepare();
await import("./vitest.mjs");
