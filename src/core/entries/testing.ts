import type { ModelRequest, Script } from "../script.ts";
import type { AgentName, FakeOptions } from "../types.ts";

/** Session options that point an agent at the scripted model, and keep it away from the user's own settings. */
export interface ScriptedOptions<Agent extends AgentName = AgentName> {
  /** The agent that was set up. */
  agent: Agent;
  /** The model name to use. */
  model: string;
  /**
   * The agent's whole environment: a temporary `HOME`, this process's `PATH`, and the agent's own variables. The
   * `reins` CLI can run with it too.
   */
  env: Record<string, string> & {
    /** The temporary home directory. */
    HOME: string;
  };
  /** Keeps this process's environment from the agent. */
  inheritEnv: false;
}

/** A local model server that plays a script to real agent CLIs, as {@link startScriptedModel} returns it. */
export interface ScriptedModel extends AsyncDisposable {
  /** Every model request so far, in order. */
  readonly requests: readonly ModelRequest[];
  /**
   * Sets an agent up in a temporary home directory, and resolves with the session options. Later calls reuse the
   * directory, so sessions can be resumed. `login: "subscription"` uses a second directory, with a made-up subscription
   * login instead of an API key.
   */
  options<Agent extends AgentName>(
    agent: Agent,
    options?: { login?: "api-key" | "subscription" | undefined },
  ): Promise<ScriptedOptions<Agent>>;
  /** Replaces the remaining steps. */
  play(script: Script): void;
  /** Stops listening, to simulate an outage. The temporary home directories stay. */
  disconnect(): Promise<void>;
  /** Stops the server, and removes the temporary home directories. */
  close(): Promise<void>;
}

/** An in-process agent that plays a script, as {@link fakeAgent} returns it. */
export interface FakeAgent {
  /**
   * The options for {@link ask} or {@link startSession}. Sessions share the script, so each continues where the
   * previous one stopped.
   */
  readonly options: {
    /** Selects the fake agent. */
    agent: "fake";
    /** Carries the script. */
    native: FakeOptions;
  };
  /**
   * Every text that the agent was sent, in order: prompts, steering, feedback from hooks, and requests to correct an
   * answer.
   */
  readonly prompts: readonly string[];
  /** Replaces the remaining steps. */
  play(script: Script): void;
}

/** Private data that {@link findLeaks} found. The data itself is not included, so a leak is safe to print. */
export interface Leak {
  /** The number of the line where the data begins, from 1. */
  line: number;
  /** What kind of data was found. */
  kind: "credential" | "home directory" | "temporary directory" | "email address" | "name";
}
