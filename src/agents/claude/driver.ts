import type { Driver } from "../../driver/driver.ts";
import { strictObject } from "../../support/schema.ts";
import { nativeShape } from "./args.ts";
import { connect } from "./connection.ts";
import type { ClaudeOptions } from "./options.ts";
import { traits } from "./traits.ts";

export const driver: Driver<ClaudeOptions> = {
  ...traits,
  nativeSchema: strictObject(nativeShape).partial(),
  open: connect,
  scripted: async () => (await import("./scripted/scripted.ts")).scripted,
};
