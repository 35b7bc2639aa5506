/**
 * Tests code that drives agents, with no account and no cost.
 *
 * @packageDocumentation
 */

export { findLeaks, type Leak } from "../cassettes/privacy/leaks.ts";
export type { ModelRequest } from "../driver/scripted.ts";
export type { Script, ScriptCalls, ScriptStep } from "../script/steps.ts";
export { type FakeAgent, fakeAgent } from "./fake-agent.ts";
export { type ScriptedModel, type ScriptedOptions, startScriptedModel } from "./scripted-model.ts";

/**
 * From now on, a session that is not fake, replayed or pointed at the scripted model fails as `unsupported` before
 * launch. It sets REINS_OFFLINE, so programs that inherit the environment are guarded too.
 */
export function goOffline(): void {
  process.env.REINS_OFFLINE = "1";
}
