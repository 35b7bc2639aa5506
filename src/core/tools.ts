import type { Image, TextPart } from "./content.ts";
import type { JsonObject } from "../support/json.ts";
import type { Schema, SchemaValue } from "./options/user-schema.ts";

/** A function of yours that the model can call. {@link defineTool} types `run` from `input`. */
export interface Tool<Input = never> {
  /** Letters, digits, `-` and `_`. Events and rules call the tool by it. */
  name: string;
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /** Describes an object. Arguments that do not fit go back to the model, and never reach `run`. */
  input: Schema;
  /** The MCP server that it appears under, on agents that take tools that way. Default: `reins`. */
  server?: string | undefined;
  /**
   * Returns a string, an image part, a list of text and image parts, or any other value, which is sent as JSON.
   * What it throws becomes an error that the model reads. `signal` fires when the turn stops. Calls may overlap.
   */
  run: (input: Input, context: { signal: AbortSignal }) => unknown;
}

/** Makes a tool for the `tools` option. It is checked when a session starts. */
export function defineTool<const S extends Schema>(
  tool: Omit<Tool<SchemaValue<S>>, "input"> & { input: S },
): Tool<SchemaValue<S>> {
  return tool;
}

export const DEFAULT_TOOL_SERVER = "reins";

/** An in-process tool as a driver offers it. */
export interface ToolOffer {
  name: string;
  server: string;
  /** Its name among the agent's own tools: `name`, unless one of those has it. */
  directName: string;
  description: string;
  inputSchema: JsonObject;
}

/** What a call of an in-process tool gave, in MCP's shape. */
export interface ToolReply {
  content: (TextPart | Image)[];
  isError: boolean;
}
