import type { ModelRequest, ScriptLimit } from "../core/script.ts";
import type { PlanItem } from "../core/types.ts";
import type { JsonObject } from "../support/json.ts";

/** A tool call as a model sends it. */
export interface ModelCall {
  name: string;
  /** A string is the input of a free-form tool. */
  input: JsonObject | string;
  namespace?: string | undefined;
}

/** A call that the script made, and the calls that this agent needs after it to finish the same job. */
export interface ModelCalls extends ModelCall {
  /** Answers the next request in place of the script, at no cost in tokens. */
  followUp?: ((request: ModelRequest) => ModelCalls | undefined) | undefined;
}

/** A made-up log-in to a plan, and the part of the provider's service that it needs. */
export interface ScriptedSubscription extends Pick<ScriptedAgent, "setUp"> {
  /** Default: the agent's first. */
  readonly model?: string;
  /** The JSON for a request that calls no model, such as one for the account. `path` follows the `url` of `setUp`. */
  serve?(request: { path: string; body: JsonObject; url: string }): unknown;
  /** How the provider tells of a limit. `body` is that of the HTTP 429, which is sent when `isUsedUp`. */
  limit(
    limit: { [Key in keyof ScriptLimit]-?: NonNullable<ScriptLimit[Key]> } & { resetsAt: Date; isUsedUp: boolean },
  ): { headers?: Record<string, string>; body?: JsonObject };
}

/** How one agent is pointed at the scripted model, and how a script's steps are said in its tool names. */
export interface ScriptedAgent {
  /** The model that the set-up makes the default, then one more that the agent can switch to. */
  readonly models: readonly [string, string];
  /** Files to put in the scratch HOME, by relative path, and the variables that send the agent to `url`. */
  setUp(place: { url: string; home: string; apiKey: string }): {
    files: Record<string, string>;
    env: Record<string, string>;
  };
  readonly subscription?: ScriptedSubscription;
  /** Headers for every scripted error, for an agent whose pauses between retries only the server can shorten. */
  readonly errorHeaders?: Readonly<Record<string, string>>;
  /** The reply to a request that is no part of the conversation, such as one for a title. */
  sideReply?(request: ModelRequest): string | undefined;
  shell(command: string, request: ModelRequest): ModelCalls;
  write(path: string, content: string, request: ModelRequest): ModelCalls;
  edit(path: string, oldText: string, newText: string, request: ModelRequest): ModelCalls;
  read(path: string, request: ModelRequest): ModelCalls;
  mcp(server: string, tool: string, input: JsonObject, request: ModelRequest): ModelCalls;
  /** A tool by its native name, or an in-process tool by its own. Default: the offered tool that has the name, or ends in it. */
  named?(name: string, input: JsonObject, request: ModelRequest): ModelCalls;
  /** Unless `background` is set, the script's next step must come after the subagent's last. */
  subagent?(prompt: string, background: boolean, request: ModelRequest): ModelCalls;
  plan?(items: readonly PlanItem[], request: ModelRequest): ModelCalls;
  question?(question: string, options: readonly string[], request: ModelRequest): ModelCalls;
}
