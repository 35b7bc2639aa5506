import type { Schema } from "./user-schema.ts";

/** Your function that the model can call. {@link defineTool} infers the type of `run` from `input`. */
export interface Tool<Input = never> {
  /** The tool's name in events and rules. It may contain letters, digits, `-` and `_`. */
  name: string;
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /**
   * The schema of the arguments, which must describe an object. Invalid arguments go back to the model, and never reach
   * `run`.
   */
  input: Schema;
  /** The name of the MCP server that offers the tool, on agents that take tools through MCP. Default: `reins`. */
  server?: string | undefined;
  /**
   * Runs the tool. Return a string, an image part, a list of text and image parts, or any other value, which is sent as
   * JSON. The model reads a thrown error. Calls may overlap. `signal` fires when the turn stops. `callId` matches the
   * `tool_call` event, and is absent only if an ACP agent has not reported the call.
   */
  run: (input: Input, context: { signal: AbortSignal; callId?: string | undefined }) => unknown;
}
