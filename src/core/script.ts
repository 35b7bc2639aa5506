import type { PlanItem } from "./events.ts";

/**
 * The tool calls of a scripted reply. reins translates them to each agent's own tools. Relative paths start at the
 * session's `cwd`.
 */
export interface ScriptCalls {
  /** Runs this shell command. */
  shell?: string | undefined;
  /** Writes a whole file. */
  write?:
    | {
        /** The file's path. */
        path: string;
        /** The file's new content. */
        content: string;
      }
    | undefined;
  /** Replaces whole lines of a file. Some agents require a `read` of the file first. */
  edit?:
    | {
        /** The file's path. */
        path: string;
        /** The lines to replace. */
        oldText: string;
        /** The new lines. */
        newText: string;
      }
    | undefined;
  /** Reads the file at this path. */
  read?: string | undefined;
  /** Starts a subagent that has a script of its own. */
  subagent?:
    | {
        /** The subagent's prompt. It identifies the subagent, so it must be unique. */
        prompt: string;
        /** The model's replies to the subagent. */
        steps: readonly ScriptStep[];
        /** Runs the subagent in the background. Default: `false`. */
        background?: boolean | undefined;
      }
    | undefined;
  /** Asks the user a question. */
  question?:
    | {
        /** The question's text. */
        question: string;
        /** The suggested answers. */
        options: readonly string[];
      }
    | undefined;
  /** Replaces the agent's to-do list. Some agents need the session option `plans`. */
  plan?: readonly PlanItem[] | undefined;
  /** Calls a tool by its name. */
  tool?:
    | {
        /** The name of an in-process or built-in tool, or `mcp__<server>__<tool>`. */
        name: string;
        /** The tool's arguments. */
        input?: Record<string, unknown> | undefined;
      }
    | undefined;
  /** The id that the model gives the call. Default: a unique id. */
  id?: string | undefined;
  /** A result to return instead of running the tool. Only the fake agent supports this. */
  result?:
    | {
        /** The tool's output. */
        output: string;
        /** Whether the call failed. */
        isError?: boolean | undefined;
        /** The command's exit code. */
        exitCode?: number | undefined;
      }
    | undefined;
}

/** The state of a subscription's usage limit, in a script. */
export interface ScriptLimit {
  /** The time until the limit resets. */
  resetsInMs: number;
  /** The share of the limit that is used, from 0 to 1. Default: 1. */
  used?: number | undefined;
  /** Which limit is meant. Default: `five_hour`. */
  window?: "five_hour" | "weekly" | undefined;
  /** Whether the account pays for extra usage, so that requests succeed beyond the limit. Default: `false`. */
  extraUsage?: boolean | undefined;
}

/** One reply of the scripted model. */
export interface ScriptStep extends ScriptCalls {
  /** The reply's reasoning. */
  thinking?: string | undefined;
  /** The reply's text. */
  text?: string | undefined;
  /** More tool calls in the same reply. */
  calls?: readonly ScriptCalls[] | undefined;
  /** The token counts to report. */
  usage?:
    | {
        /** The input tokens, including cached ones. Default: 100. */
        inputTokens?: number | undefined;
        /** The input tokens that were read from the cache. */
        cachedInputTokens?: number | undefined;
        /** The output tokens, including reasoning. Default: 10. */
        outputTokens?: number | undefined;
        /** The output tokens that were used for reasoning. */
        reasoningTokens?: number | undefined;
      }
    | undefined;
  /** Fails the request with an HTTP error. */
  error?:
    | {
        /** The HTTP status. */
        status: number;
        /** The error's message. */
        message?: string | undefined;
        /** The time until a rate limit resets. */
        retryAfterMs?: number | undefined;
        /** A response body that replaces the provider's usual JSON. */
        body?: Record<string, unknown> | undefined;
      }
    | undefined;
  /** Reports a subscription's usage limit, as the provider does. A limit that is used up fails the request. */
  limit?: ScriptLimit | undefined;
  /** Fails the request as too long for the model's context. */
  contextFull?: boolean | undefined;
  /** Computes the step from the request. A script file cannot use this. */
  reply?: ((request: ModelRequest) => ScriptStep) | undefined;
  /** Ends the reply as refused by the provider's safety check. */
  refusal?: boolean | undefined;
  /** Ends the reply as cut off at the model's output limit. */
  truncated?: boolean | undefined;
  /** More response headers, such as `retry-after`. */
  headers?: Record<string, string> | undefined;
  /** A pause before each piece of the stream. */
  delayMs?: number | undefined;
  /** Breaks the stream after its text: `drop` closes it, `hang` leaves it silent, and `crash` kills the fake agent. */
  fault?: "drop" | "hang" | "crash" | undefined;
  /**
   * How many requests this step answers. Default: 1, but `forever` for a step that fails the request, because agents
   * retry.
   */
  times?: number | "forever" | undefined;
}

/** Steps, or the path of a JSON file that holds `{ "formatVersion": 1, "steps": […] }`. */
export type Script = readonly ScriptStep[] | string;

/** One request that an agent made to the scripted model. */
export interface ModelRequest {
  /** The body exactly as it arrived. */
  raw: string;
  /** The parsed body. */
  body: Record<string, unknown>;
  /** The HTTP headers. */
  headers: Record<string, string | string[] | undefined>;
  /** The model that the agent asked for. */
  model: string;
  /** The names of the tools that the agent offered the model. */
  tools: string[];
  /** The text of each user message, without tool results. */
  userTexts: string[];
  /** The text of each tool result. */
  toolResults: string[];
}
