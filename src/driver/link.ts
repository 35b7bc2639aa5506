import type { JsonObject } from "../support/json.ts";
import type { FrameSink, SendFrame } from "../wire/shapes.ts";
import type { Connection } from "./driver.ts";
import type { Host, LaunchRequest, ProcessHost } from "./host.ts";
import type { ToolCall } from "./tool-table.ts";

/** The caller's part of something that a session has just settled. A cassette keeps it, and a replay compares it. */
export interface Note {
  kind: "prompt" | "steer" | "decision" | "answer";
  value: JsonObject;
  /** A prompt as it goes to the agent, with what reins has added. */
  sent?: string;
}

/** Gives what the policy says of a call. A replay gives what it said in the recording. */
export type Judge = <Value>(
  step: "denial" | "ruling" | "suggestions",
  call: ToolCall,
  evaluate: (call: ToolCall) => Value | Promise<Value>,
) => Promise<Value>;

/** All that a session has outside this process. It is a live agent, the same with a recorder, or a cassette. */
export interface Link extends Omit<ProcessHost, "launch" | "lose"> {
  /** Resolves with how the agent's process ended. */
  readonly ended: Promise<string>;
  readonly stderr: string;
  launch(request: Omit<LaunchRequest, "onFrame" | "isPrivate" | "onText">, output: FrameSink): Promise<SendFrame>;
  /** If it returns a promise, the session waits for it. */
  note?(note: Note): Promise<void> | undefined;
  judge?: Judge;
  /** For a replay: whether the recorded session waited out the limit that it has just met. */
  waitedOut?(): boolean;
  /** Takes the place of `Driver.open`. */
  open?(host: Host): Promise<Connection>;
  setPaused(paused: boolean): void;
  stop(): Promise<void>;
}
