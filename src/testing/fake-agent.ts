import type { FakeAgent } from "../core/entries/testing.ts";
import type { Script } from "../core/script.ts";
import { loadScript } from "../script/load.ts";
import { Playback } from "../script/playback.ts";
import { Track } from "../script/steps.ts";

/**
 * Makes an in-process agent that plays a script and needs no CLI. Permissions, hooks, tools, budgets and output
 * validation work as with a real agent.
 */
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
