// Every type of the main entry point.

export type * from "./capabilities.ts";
export type * from "./content.ts";
export type * from "./definitions.ts";
export type * from "./errors.ts";
export type * from "./events.ts";
export type * from "./inspection.ts";
export type * from "./native/agents.ts";
export type * from "./native/claude.ts";
export type * from "./native/claude-terminal.ts";
export type * from "./native/codex.ts";
export type * from "./native/fake.ts";
export type * from "./options/budget.ts";
export type * from "./options/hooks.ts";
export type * from "./options/mcp.ts";
export type * from "./options/permissions.ts";
export type * from "./options/questions.ts";
export type * from "./options/sandbox.ts";
export type * from "./options/tools.ts";
export type * from "./options/user-schema.ts";
export type * from "./options.ts";
export type * from "./result.ts";
export type * from "./session.ts";
export type * from "./stored-sessions.ts";
export type * from "./transcript.ts";
export type * from "./undo.ts";
export type * from "./user-settings.ts";
