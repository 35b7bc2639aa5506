import type { Script } from "../../script/steps.ts";

/** The fake agent's own options. */
export interface FakeOptions {
  /** What it does. Each session plays it from the top. Default: the file that REINS_SCRIPT names. */
  script?: Script | undefined;
}
