import { randomUUID } from "node:crypto";
import type { FakeOptions } from "../../core/types.ts";
import { version } from "../../core/version.ts";
import type { Connection, DriverOptions, Host } from "../../driver/contract.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import { loadScript } from "../../script/load.ts";
import { Playback } from "../../script/playback.ts";
import { invalidOptions, say } from "../../support/problems.ts";
import { onAbort } from "../../support/waiting.ts";
import { Actor } from "./actor.ts";

function playbackOf({ native, env }: DriverOptions<FakeOptions>): Playback {
  const script = native.script ?? (env.REINS_SCRIPT || undefined);
  if (script === undefined)
    throw invalidOptions(say`The fake agent needs a script. Give {native.script}, or set REINS_SCRIPT.`);
  return script instanceof Playback ? script : new Playback(loadScript(script));
}

function sessionIdOf({ history, cwd }: DriverOptions, { sessionIds }: Playback): string {
  const earlier = history && (history.id ?? sessionIds?.at(-1));
  if (history && sessionIds && !sessionIds.includes(earlier ?? "")) throw sessionNotFound(history.id, cwd);
  const id = earlier === undefined || history?.fork ? randomUUID() : earlier;
  sessionIds?.push(id);
  return id;
}

export async function connect(options: DriverOptions<FakeOptions>, host: Host): Promise<Connection> {
  const playback = playbackOf(options);
  const info = { sessionId: sessionIdOf(options, playback), agentVersion: version, model: options.model ?? "fake" };
  const actor = new Actor(options, host, info);
  const mcpServers = Object.keys(options.mcpServers).map((name) => ({ name, status: "disabled" as const }));
  host.events.emit({ type: "session_started", ...info, mcpServers });

  let turn: { stop: AbortController; steered: boolean } | undefined;
  onAbort(host.signal, () => turn?.stop.abort());
  return {
    info,
    async prompt({ text }) {
      playback.prompts.push(text);
      actor.heard.userTexts.push(text);
      const current = { stop: new AbortController(), steered: false };
      turn = current;
      try {
        do {
          await actor.play((request) => {
            current.steered = false;
            return playback.track.next(request);
          }, current.stop.signal);
        } while (current.steered);
        return "completed";
      } catch (error) {
        if (current.stop.signal.aborted) return "interrupted";
        throw error;
      } finally {
        turn = undefined;
      }
    },
    async steer(text) {
      if (turn === undefined) return false;
      playback.prompts.push(text);
      actor.heard.userTexts.push(text);
      turn.steered = true;
      return true;
    },
    interrupt: async () => turn?.stop.abort(),
    control: async () => ({}),
    async setModel(model) {
      info.model = model;
    },
    contextUsage: async () => ({ usedTokens: actor.usedTokens }),
    listModels: async () => [{ id: "fake" }],
  };
}
