import type { Script } from "../script.ts";

/** The `native` options of the fake agent. */
export interface FakeOptions {
  /** The replies to play. Each session starts at the first step. Default: the file that `REINS_SCRIPT` names. */
  script?: Script | undefined;
}
