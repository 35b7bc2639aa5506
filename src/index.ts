/**
 * Drives coding-agent CLIs behind one typed API.
 *
 * @packageDocumentation
 */

export type { ClaudeOptions } from "./agents/claude/options.ts";
export type { CodexOptions } from "./agents/codex/options.ts";
export type { Capabilities, Capability } from "./core/capabilities.ts";
export type { ModelInfo } from "./core/driver.ts";
export { type ErrorCode, type ErrorDetails, ReinsError } from "./core/errors.ts";
export type { AgentEvent } from "./core/events.ts";
export type { HookCall, HookContext, HookReturn, HookSettings, Hooks } from "./core/hooks.ts";
export type { CommonOptions, Effort, SendOptions, Timeouts } from "./core/options.ts";
export type {
  DecidedBy,
  PermissionDecision,
  PermissionMode,
  PermissionRequest,
  Permissions,
  ToolInput,
} from "./core/permissions.ts";
export type {
  Answers,
  DialogAnswer,
  DialogRequest,
  ElicitationAnswer,
  ElicitationRequest,
  Question,
  QuestionRequest,
} from "./core/questions.ts";
export type { ContextUsage, Denial, Failure, ModelUsage, TurnResult, Usage } from "./core/result.ts";
export { version } from "./core/version.ts";
export {
  type AgentInstallation,
  capabilities,
  checkHealth,
  detectAgents,
  type Health,
  listModels,
} from "./inspection.ts";
export { type AgentName, agentNames, type NativeOptions } from "./registry.ts";
export type { Session, Turn } from "./session/api.ts";
export { ask, type SessionOptions, startSession } from "./sessions.ts";
