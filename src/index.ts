/**
 * Drives coding-agent CLIs behind one typed API.
 *
 * @packageDocumentation
 */

export { listAgents, loadAgent, migrateAgent } from "./api/agent-files.ts";
export { capabilities, checkHealth, checkSandbox, detectAgents, listModels } from "./api/inspection.ts";
export { agentNames } from "./api/registry.ts";
export { ask, checkOptions, defineTool, loadSchema, startSession } from "./api/sessions.ts";
export { listSessions, readSession } from "./api/stored-sessions.ts";
export { diffTurn, undoTurn } from "./api/undo.ts";
export { installSkill, mcpConfig } from "./api/user-settings.ts";
export { ReinsError } from "./core/errors.ts";
export type * from "./core/types.ts";
export { version } from "./core/version.ts";
