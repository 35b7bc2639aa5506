import * as z from "zod";
import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { strictObject } from "../../support/schema.ts";
import { connect } from "./connection.ts";
import type { FakeOptions } from "./options.ts";
import { TOOLS } from "./tools.ts";

/** It takes nearly every option, so that a program runs on it unchanged. Its script decides, whatever they say. */
export const driver: Driver<FakeOptions> = {
  displayName: "The fake agent",
  inProcess: true,
  capabilities: capabilitiesExcept({
    retryEvents: "It does not retry, so that each scripted error fails one turn.",
    cassettes: "Its script already says all that it does.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nativeSchema: strictObject({ script: z.unknown() }).partial(),
  configVariables: () => ({}),
  open: connect,
};
