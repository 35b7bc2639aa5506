import type { FakeOptions } from "../index.ts";
import { loadScript } from "../script/load.ts";
import { Playback } from "../script/playback.ts";
import { type Script, Track } from "../script/steps.ts";

/** An agent in this process that plays a script. */
export interface FakeAgent {
  /** Options for `ask` or `startSession`. Their sessions share the script: each goes on where the last stopped. */
  readonly options: { agent: "fake"; native: FakeOptions };
  /** Every text that it was sent, in order: prompts, steering, hooks' feedback and requests for repairs. */
  readonly prompts: readonly string[];
  /** Replaces the steps that are left. */
  play(script: Script): void;
}

/** Makes a fake agent. It needs no CLI, and the real gate, hooks, tools, budgets and output checks run around it. */
export function fakeAgent(script: Script = []): FakeAgent {
  const playback = new Playback(loadScript(script), []);
  return {
    options: { agent: "fake", native: { script: playback as unknown as Script } },
    prompts: playback.prompts,
    play(next) {
      playback.track = new Track(loadScript(next));
    },
  };
}
