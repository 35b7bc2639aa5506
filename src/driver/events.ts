import type { AgentEvent } from "../core/types.ts";
import type { NativeCall } from "./tool-table.ts";

export type EventOf<Type extends AgentEvent["type"]> = Extract<AgentEvent, { type: Type }>;

export type ServerState = EventOf<"session_started">["mcpServers"][number];

export type FileChange = Pick<EventOf<"file_changed">, "path" | "change" | "diff">;

/**
 * A file or folder outside the project to which the agent sends its model. The mode lets it be read like the project.
 * A `scratch` place, such as a plan's file, may be written in every mode, and `memory` wherever the project may.
 * Changes there are no `file_changed`. The path must never come from text that the model or a command wrote.
 */
export interface OwnPlace {
  path: string;
  use: "read" | "scratch" | "memory";
}

/**
 * What a driver reports. The host completes it: it adds `raw`, names each result after its call,
 * drops a second report of the same call, and sends `file_changed` for a result that succeeded.
 */
export type DriverEvent =
  | Exclude<
      AgentEvent,
      {
        type:
          | `tool_${string}`
          | "session_started"
          | "file_changed"
          | `permission${string}`
          | "user_message"
          | "usage"
          | "budget"
          | "result";
      }
    >
  | Omit<EventOf<"session_started">, "agent">
  /** Without a cost, the host estimates one, unless a later report will bring it. */
  | (EventOf<"usage"> & { costFollows?: true })
  | ({ type: "tool_call" } & NativeCall)
  | {
      type: "tool_result";
      callId: string;
      output: string;
      isError: boolean;
      exitCode?: number | undefined;
      changes?: FileChange[] | undefined;
      /** The structured result, from an agent with `hasHookFormatTools`. */
      detail?: unknown;
    }
  /** More of a running command's output; or with `isView`, all of it so far, or its end. The host finds what is new. */
  | { type: "tool_output"; callId: string; text: string; isView?: boolean | undefined }
  | ({ type: "own_place" } & OwnPlace)
  /** The agent's own rules refused the call. */
  | { type: "tool_refused"; callId: string; reason: string };

export type Emit = (event: DriverEvent) => void;
