import type { Host, LaunchRequest, SendFrame } from "../driver/host.ts";

/** Takes the text of each frame of a stream. */
export interface FrameSink {
  onText(text: string): void;
  onTooLong(): void;
  /** An empty line, which is no frame. */
  onBlank?(): void;
}

/** What a session decides by itself. On the wire it shows in another way on each agent. */
export type Mark = { prompt: string } | { decision: { callId: string; tool: string; verdict: string } };

/** All that a session has outside this process. It is a live agent, the same with a recorder, or a cassette. */
export interface Link extends Pick<Host, "launchInTerminal" | "serve" | "http" | "privateFile" | "observe"> {
  /** Resolves with how the agent's process ended. */
  readonly ended: Promise<string>;
  readonly stderr: string;
  launch(request: Omit<LaunchRequest, "onFrame" | "isPrivate" | "onText">, output: FrameSink): Promise<SendFrame>;
  /** If it returns a promise, the session waits for it. */
  mark?(mark: Mark): Promise<void> | undefined;
  setPaused(paused: boolean): void;
  stop(): Promise<void>;
}
