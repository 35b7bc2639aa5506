import type { CommonOptions } from "../options.ts";
import type { ClaudeOptions } from "./claude.ts";
import type { ClaudeTerminalOptions } from "./claude-terminal.ts";
import type { CodexOptions } from "./codex.ts";
import type { FakeOptions } from "./fake.ts";

/** The supported agents, each with the type of its `native` option. */
export interface NativeOptions {
  /** Claude Code. */
  claude: ClaudeOptions;
  /** Codex. */
  codex: CodexOptions;
  /** OpenCode, which has no native options. */
  opencode: Record<string, never>;
  /** Copilot CLI, which has no native options. */
  copilot: Record<string, never>;
  /** Pi, which has no native options. */
  pi: Record<string, never>;
  /** Gemini CLI, which has no native options. */
  gemini: Record<string, never>;
  /** Claude Code's interactive interface, driven through a pseudo-terminal. */
  "claude-terminal": ClaudeTerminalOptions;
  /** Any agent that speaks the Agent Client Protocol. `binary` and `args` say how to start it. */
  acp: Record<string, never>;
  /** The scripted in-process agent for tests. */
  fake: FakeOptions;
}

/** A value for the `agent` option. */
export type AgentName = keyof NativeOptions;

/** The options of {@link startSession} and {@link ask}. */
export type SessionOptions = CommonOptions &
  {
    [Agent in AgentName]: {
      /** The agent to run: one of {@link agentNames}. */
      agent: Agent;
      /** Options that only this agent has. Their type follows `agent`. Default: none. */
      native?: NativeOptions[Agent] | undefined;
    };
  }[AgentName];

/**
 * An entry of `fallback`: an agent's name, or an agent with options. The entry inherits the session's `effort`,
 * `thinking` and `inheritEnv` unless it sets them, and its `env` is merged with the session's. The other options that
 * an entry can set are never inherited.
 */
export type Fallback =
  | AgentName
  | (Pick<
      CommonOptions,
      | "model"
      | "args"
      | "binary"
      | "commandPrefix"
      | "configDir"
      | "profile"
      | "resume"
      | "record"
      | "replay"
      | "effort"
      | "thinking"
      | "env"
      | "inheritEnv"
    > &
      {
        [Agent in AgentName]: {
          /** The agent that takes over. */
          agent: Agent;
          /** Options that only this agent has. */
          native?: NativeOptions[Agent] | undefined;
        };
      }[AgentName]);
