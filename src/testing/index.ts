/**
 * Tests code that drives agents, with no account and no cost.
 *
 * @packageDocumentation
 */

export { findLeaks } from "../cassettes/privacy/leaks.ts";
export type { FakeAgent, Leak, ScriptedModel, ScriptedOptions } from "../core/entries/testing.ts";
export type { ModelRequest, Script, ScriptCalls, ScriptLimit, ScriptStep } from "../core/script.ts";
export { fakeAgent } from "./fake-agent.ts";
export { startScriptedModel } from "./scripted-model.ts";

/**
 * Prevents accidental spending. After this call, a session fails with `unsupported` unless it is fake, replayed or
 * pointed at the scripted model. The call sets `REINS_OFFLINE`, so it also covers child processes.
 */
export function goOffline(): void {
  process.env.REINS_OFFLINE = "1";
}
