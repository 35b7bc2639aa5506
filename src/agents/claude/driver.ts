import type { ClaudeOptions } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { strictObject } from "../../support/schema.ts";
import { nativeShape } from "./args.ts";
import { connect } from "./connection.ts";
import { traits } from "./traits.ts";

export const driver: Driver<ClaudeOptions> = {
  ...traits,
  nativeSchema: strictObject(nativeShape).partial(),
  open: connect,
  scripted: async () => (await import("./scripted/scripted.ts")).scripted,
};
