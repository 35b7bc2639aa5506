/**
 * Drives coding-agent CLIs behind one typed API.
 *
 * @packageDocumentation
 */

export { type AgentDefinition, type DefinitionOptions, listAgents, loadAgent, migrateAgent } from "./agent-files.ts";
export type { ClaudeOptions } from "./agents/claude/options.ts";
export type { ClaudeTerminalOptions } from "./agents/claude-terminal/options.ts";
export type { CodexOptions } from "./agents/codex/options.ts";
export type { FakeOptions } from "./agents/fake/options.ts";
export type { Budget, Price } from "./core/budget.ts";
export type { Capabilities, Capability } from "./core/capabilities.ts";
export type { ImagePart, PromptInput, TextPart } from "./core/content.ts";
export type { ModelInfo } from "./driver/driver.ts";
export { type ErrorCode, ReinsError } from "./core/errors.ts";
export type { AgentEvent } from "./core/events.ts";
export type { HookCall, HookContext, HookSettings, Hooks } from "./core/options/hooks.ts";
export type { McpServer, McpServers } from "./core/mcp.ts";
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
} from "./core/options/questions.ts";
export type { CheckedResult, ContextUsage, Denial, Failure, ModelUsage, TurnResult, Usage } from "./core/result.ts";
export { defineTool, type Tool } from "./core/tools.ts";
export type { JsonSchema, Schema, SchemaValue, StandardSchema } from "./core/options/user-schema.ts";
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
export { ask, loadSchema, type SessionOptions, startSession } from "./sessions.ts";
export {
  installSkill,
  type McpConfig,
  mcpConfig,
  type SettingsOptions,
  type StoredMcpServer,
} from "./user-settings.ts";
