/**
 * Runs real agent CLIs against a scripted model, with no account and no cost.
 *
 * @packageDocumentation
 */

export type { ModelRequest } from "../core/scripted.ts";
export type { ScriptCalls, ScriptStep } from "./script.ts";
export { type ScriptedModel, type ScriptedOptions, startScriptedModel } from "./scripted-model.ts";
