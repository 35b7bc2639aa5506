import type { Names } from "./extension.ts";

/** What the driver and its extension call things. */
export const NAMES: Names = {
  gate: "reins:gate",
  hello: "reins:hello",
  literal: "reins-literal",
  tool: "reins:tool",
  budget: "reins:budget",
  setUp: "REINS_PI_SET_UP",
};
