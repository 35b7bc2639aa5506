import * as z from "zod";
import type { Effort, PermissionMode } from "../core/types.ts";
import { EFFORTS, MODES } from "../session/plan/check-options.ts";
import type { JsonObject } from "../support/json.ts";
import { name, oneOf, strictObject } from "../support/schema.ts";

/** The content of a valid file, of either version. */
export interface Definition {
  format_version: 2 | 3;
  name: string;
  version?: string;
  description?: string;
  agent?: string;
  model?: string;
  effort?: Effort;
  plans?: boolean;
  add_dirs?: string[];
  snapshots?: boolean;
  fallback?: (string | { agent: string; model?: string; effort?: Effort })[];
  wait_for_limit_seconds?: number;
  prompt_template?: string;
  append_prompt_template?: string;
  /** A path has been replaced by the file's content. */
  output_schema?: JsonObject;
  /** That path. It is no key of the format. */
  schemaFile?: string | undefined;
  tools?: { server?: string; name: string; description?: string; input_schema: JsonObject }[];
  sandbox?: { skip_permissions: boolean; tools?: string[]; write_paths?: string[] };
  permissions?: {
    mode?: PermissionMode;
    allow?: string[];
    deny?: string[];
    only?: string[];
    write_paths?: string[];
    sandbox?: { write?: string[]; deny_read?: string[]; hosts?: string[]; pass_env?: string[] };
  };
  hooks?: JsonObject;
  budget?: {
    cost_thresholds?: number[];
    turn_thresholds?: number[];
    token_thresholds?: number[];
    max_cost_usd?: number;
    max_total_tokens?: number;
  };
  mcp?: { config_files?: string[]; strict?: boolean; servers?: JsonObject };
  stream?: { replay_user_messages: boolean; exclude_dynamic_prompt_sections: boolean };
}

const names = z.array(name);
const table = z.record(z.string(), z.unknown());
const amount = z.number().nonnegative("cannot be negative.");
const switches =
  "verbose include_partial_messages include_hook_events replay_user_messages exclude_dynamic_prompt_sections";

const tool = { server: name, name, description: z.string().optional(), input_schema: table };
const thresholds = {
  cost_thresholds: z.array(amount),
  turn_thresholds: z.array(amount.int()),
  token_thresholds: z.array(amount.int()),
};
const common = {
  name: name.describe("The same as the file's name, without .agent.toml."),
  description: z.string().optional(),
  model: name.optional().describe("Used only with the agent that the file names."),
  sandbox: strictObject({
    skip_permissions: z.boolean(),
    tools: names.optional(),
    write_paths: names.optional(),
  }).optional(),
  stream: strictObject(Object.fromEntries(switches.split(" ").map((key) => [key, z.boolean()]))).optional(),
};

/** claudestream's format. */
export const version2: z.ZodObject = strictObject({
  format_version: z.literal(2),
  ...common,
  version: name,
  prompt_template: name,
  tools: z.array(strictObject(tool)).optional(),
  budget: strictObject(thresholds).partial().optional(),
  mcp: strictObject({ config_files: names, strict: z.boolean() }).optional(),
});

/** Ours, which takes every key of version 2. */
export function version3(agents: readonly string[]): z.ZodObject {
  return strictObject({
    format_version: z.literal(3),
    ...common,
    version: name.optional(),
    agent: oneOf(agents).optional().describe("The agent to run, unless the caller names another."),
    effort: oneOf(EFFORTS).optional(),
    snapshots: z.boolean().optional().describe("Records the working directory around each turn, for diff and undo."),
    plans: z.boolean().optional().describe("Switches on the agent's to-do list where it is off by default."),
    fallback: z
      .array(
        z.union(
          [
            oneOf(agents),
            strictObject({ agent: oneOf(agents), model: name.optional(), effort: oneOf(EFFORTS).optional() }),
          ],
          {
            error: `must be one of ${agents.join(", ")}, or a table with that agent and its model.`,
          },
        ),
      )
      .optional()
      .describe("The agents that take over at a limit, in order. Needs a trusted checkout."),
    wait_for_limit_seconds: amount.optional().describe("How long to wait for a limit when no fallback is left."),
    add_dirs: names.optional().describe("More folders that count as the working directory. Needs a trusted checkout."),
    prompt_template: name.optional().describe("Replaces the system prompt. {name} is a variable."),
    append_prompt_template: name.optional().describe("Adds to the system prompt. {name} is a variable."),
    output_schema: z
      .union([name, table], { error: "must be a JSON Schema, or the path of one." })
      .optional()
      .describe("The JSON Schema of the answer, or its path from this file."),
    tools: z.array(strictObject({ ...tool, server: name.optional() })).optional(),
    permissions: strictObject({
      mode: oneOf(MODES),
      allow: names,
      deny: names,
      only: names,
      write_paths: names,
      sandbox: strictObject({ write: names, deny_read: names, hosts: names, pass_env: names })
        .partial()
        .describe("Runs commands in an operating-system sandbox. Needs a trusted checkout."),
    })
      .partial()
      .optional(),
    hooks: table.optional().describe("Hooks in Claude Code's format, by event."),
    budget: strictObject({
      ...thresholds,
      max_cost_usd: z.number().positive("must be above 0."),
      max_total_tokens: z.number().int().positive("must be above 0."),
    })
      .partial()
      .optional(),
    mcp: strictObject({
      config_files: names.describe("Files like .mcp.json, from the working directory."),
      strict: z.boolean().describe("Allows no MCP server but those of this session."),
      servers: table.describe("Servers by name, as in .mcp.json."),
    })
      .partial()
      .optional(),
  });
}
