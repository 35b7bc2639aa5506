import { isDeepStrictEqual } from "node:util";
import type { NativeCall } from "../../driver/contract.ts";
import type { JsonObject } from "../../support/json.ts";
import { Pulse, settlesWithin } from "../../support/waiting.ts";

/** How long the hook waits for the event that announces its call. */
const ANNOUNCEMENT_MS = 10_000;

export interface KnownCall {
  call: NativeCall;
  agentId: string | undefined;
  /** The hook has asked about it. */
  claimed: boolean;
  /** Copilot was given the gate's verdict, with any change to the input. */
  answered: boolean;
  /** Aborted when Copilot is done with the call, as when its subagent is cancelled. */
  ended: AbortController;
}

/** The calls that have started and not ended. The hook names no call id (seen in 1.0.102), so it is looked up here. */
export class Calls {
  readonly #open = new Map<string, KnownCall>();
  readonly #changed = new Pulse();

  start(call: NativeCall, agentId: string | undefined): void {
    if (this.#open.has(call.callId)) return;
    this.#open.set(call.callId, { call, agentId, claimed: false, answered: false, ended: new AbortController() });
    this.#changed.fire();
  }

  end(callId: string): void {
    this.#open.get(callId)?.ended.abort();
    this.#open.delete(callId);
  }

  clear(): void {
    this.#open.clear();
  }

  get(callId: string | undefined): KnownCall | undefined {
    return this.#open.get(callId ?? "");
  }

  named(nativeTool: string): KnownCall[] {
    return [...this.#open.values()].filter(({ call }) => call.nativeTool === nativeTool);
  }

  /** The call that a hook is about. The user's own hooks run first, and may have changed its input. */
  async claim(agentId: string | undefined, nativeTool: string, input: JsonObject): Promise<KnownCall | undefined> {
    // A subagent's hook can overtake its events.
    do {
      const waiting = this.named(nativeTool).filter((known) => !known.claimed && known.agentId === agentId);
      const known = waiting.find(({ call }) => isDeepStrictEqual(call.nativeInput, input)) ?? waiting[0];
      if (known !== undefined) return Object.assign(known, { claimed: true });
    } while (await settlesWithin(this.#changed.next, ANNOUNCEMENT_MS));
    return undefined;
  }
}
