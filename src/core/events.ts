import type { ErrorCode, Problem } from "./errors.ts";
import type { DecidedBy, ToolInput } from "./options/permissions.ts";
import type { Question } from "./options/questions.ts";
import type { ModelUsage, TurnResult } from "./result.ts";

/** One item of an agent's to-do list. */
export interface PlanItem {
  /** What is to be done. */
  text: string;
  /** How far the item has come. */
  status: "pending" | "in_progress" | "completed";
}

/**
 * Something that happened in a session. Narrow the event by its `type`. Later releases add types, so write a `default`
 * branch.
 */
export type AgentEvent = {
  /**
   * The event's number in the session, rising from 1. A resumed session starts again at 1. reins always sets this
   * field, which is optional only so that your tests can make events.
   */
  seq?: number | undefined;
  /** When reins emitted the event, as an ISO 8601 time. reins always sets this field. */
  at?: string | undefined;
  /** The `id` of the turn. Absent on events between turns. */
  turnId?: string | undefined;
  /**
   * The agent's own protocol message behind the event. Absent on live output, and on a start-up reply that quotes your
   * settings.
   */
  raw?: unknown;
  /** On a subagent's events: the `callId` of the tool call that started the subagent. */
  parentCallId?: string | undefined;
} & (
  | {
      /** The session is ready. The event comes in the first turn. */
      type: "session_started";
      /** The session's id, which the `resume` option takes. */
      sessionId: string;
      /** The agent's name. */
      agent: string;
      /** The version of the agent's CLI. */
      agentVersion?: string | undefined;
      /** The model in use. */
      model?: string | undefined;
      /** The MCP servers that the agent reports. */
      mcpServers: {
        /** The server's name. */
        name: string;
        /** The state of the connection to the server. */
        status: "connected" | "pending" | "failed" | "needs_auth" | "disabled";
      }[];
      /**
       * Where the agent's credentials come from, such as the name of an environment variable. Never the secret itself.
       */
      credentialSource?: string | undefined;
    }
  | {
      /** You sent a prompt or steering text, and the hooks accepted it. */
      type: "user_message";
      /** Your text, without images and without anything that hooks or reins added. */
      text: string;
    }
  | {
      /** The model streamed a piece of text. A `text` event later repeats the whole block. */
      type: "text_delta";
      /** The new piece. */
      text: string;
      /** The id of the message that the text belongs to. */
      messageId: string;
    }
  | {
      /** The model streamed a piece of reasoning. A `thinking` event later repeats the whole block. */
      type: "thinking_delta";
      /** The new piece. */
      text: string;
      /** The id of the message that the text belongs to. */
      messageId: string;
    }
  | {
      /** The model finished a block of text. */
      type: "text";
      /** The whole block, including what its deltas carried. */
      text: string;
      /** The id of the message that the text belongs to. */
      messageId: string;
    }
  | {
      /** The model finished a block of reasoning. */
      type: "thinking";
      /** The whole block, including what its deltas carried. */
      text: string;
      /** The id of the message that the text belongs to. */
      messageId: string;
    }
  | {
      /** A message was cut off, and the model will write it again. Remove what you displayed of that message. */
      type: "discarded";
      /** The id of the message to remove. */
      messageId: string;
    }
  | {
      /** The model called a tool. The call may still be denied. */
      type: "tool_call";
      /** The model's id for the call. If the model repeats an id, reins appends a number, as in `call_0#2`. */
      callId: string;
      /**
       * The tool's common name: `bash`, `edit`, `read`, `web_search`, `web_fetch`, `subagent`, `question`,
       * `mcp__<server>__<tool>`, or the name of an in-process tool. Any other tool has its native name.
       */
      tool: string;
      /** The agent's own name for the tool. */
      nativeTool: string;
      /** The arguments of the tool call. */
      input: ToolInput;
      /** Set when the tool is one of the session's `tools`. */
      inProcess?: true | undefined;
    }
  | {
      /**
       * A running command printed more output. The event is a preview that may skip parts, and `tool_result` has the
       * final output.
       */
      type: "tool_output";
      /** The id of the tool call, as in its `tool_call` event. */
      callId: string;
      /** The new output. */
      text: string;
    }
  | {
      /** A tool call ended. Every `tool_call` has exactly one result, also when the call was denied. */
      type: "tool_result";
      /** The id of the tool call, as in its `tool_call` event. */
      callId: string;
      /** The tool's common name, as in the `tool_call` event. */
      tool: string;
      /** The agent's own name for the tool. */
      nativeTool: string;
      /** The tool's output, as text. */
      output: string;
      /** Whether the call failed or was denied. */
      isError: boolean;
      /** A command's exit code, if the agent reports it. */
      exitCode?: number | undefined;
    }
  | {
      /** An edit tool changed a file. Changes by shell commands emit no such event. */
      type: "file_changed";
      /** The id of the tool call, as in its `tool_call` event. */
      callId: string;
      /** The file's absolute path. */
      path: string;
      /** What happened to the file. */
      change: "created" | "edited" | "deleted";
      /** The change, as a unified diff. */
      diff?: string | undefined;
    }
  | {
      /** reins is asking `onPermission` about a tool call. A `permission` event follows. */
      type: "permission_request";
      /** The id of the tool call, as in its `tool_call` event. */
      callId: string;
      /** The tool's common name, as in the `tool_call` event. */
      tool: string;
      /** One line that describes the call, such as `Run npm test`. */
      displayName: string;
      /** The arguments of the tool call. */
      input: ToolInput;
      /** What an edit would change, as a unified diff. */
      diff?: string | undefined;
      /** The `allow` rules that would cover such calls. */
      suggestions: string[];
    }
  | {
      /** A tool call was allowed or denied. */
      type: "permission";
      /** The id of the tool call, as in its `tool_call` event. */
      callId: string;
      /** The tool's common name, as in the `tool_call` event. */
      tool: string;
      /** Whether the call may run. */
      decision: "allow" | "deny";
      /** Who or what decided. */
      by: DecidedBy;
      /** The reason for the decision. */
      reason?: string | undefined;
      /** If nobody was there to approve the call: the `allow` rules that would let it run. */
      suggestions?: string[] | undefined;
    }
  | {
      /** The agent's to-do list changed. */
      type: "plan";
      /** The whole list. */
      items: PlanItem[];
    }
  | {
      /** The agent reported usage. A turn's `usage` events add up to `result.usage`. */
      type: "usage";
      /** The model that used the tokens. */
      model: string;
      /** The tokens and cost since the previous `usage` event. */
      usage: ModelUsage;
    }
  | {
      /** The session's total reached one of `budget.thresholds`. The turn continues. */
      type: "budget";
      /** Which total reached a threshold. */
      metric: "costUsd" | "turns" | "tokens";
      /** The threshold. */
      threshold: number;
      /** The total now. */
      value: number;
    }
  | {
      /**
       * A model call failed and will be retried, by the agent or because of `waitForLimitMs`. With the code
       * `invalid_output`, reins asks the model to correct its answer.
       */
      type: "retry";
      /** The number of this retry. */
      attempt: number;
      /** The retry limit, if known. */
      maxAttempts?: number | undefined;
      /** The wait before the retry, if known. */
      delayMs?: number | undefined;
      /** Why the last attempt failed. */
      code: ErrorCode;
      /** The failure's message. */
      message: string;
    }
  | {
      /** An agent from `fallback` took the conversation over. */
      type: "agent_switched";
      /** The agent that failed. */
      from: string;
      /** The agent that continues. */
      to: string;
      /** Why the previous agent failed. */
      code: ErrorCode;
      /** The failure's message. */
      message: string;
      /** When the previous agent's limit resets, as an ISO 8601 time. */
      retryAt?: string | undefined;
    }
  | {
      /** The agent reported the state of a subscription's usage limit. */
      type: "rate_limit";
      /** Whether requests are accepted. Only `rejected` stops the work. */
      status: "allowed" | "warning" | "rejected";
      /** The name of the limit, such as `five_hour`. */
      window?: string | undefined;
      /** The share of the limit that is used, from 0 to 1. */
      utilization?: number | undefined;
      /** When the limit resets, as an ISO 8601 time. */
      resetsAt?: string | undefined;
    }
  | {
      /** The agent replaced its history with a summary, to free space in the context window. */
      type: "compaction";
      /** The size of the context before the summary. */
      tokensBefore?: number | undefined;
      /** The size of the context after the summary. */
      tokensAfter?: number | undefined;
    }
  | {
      /** A hook ran. */
      type: "hook";
      /** `agent` for a hook in the agent's own settings, and `reins` for a hook that you passed to reins. */
      source: "agent" | "reins";
      /** The name of the point at which the hook ran. */
      event: string;
      /** Whether the hook succeeded, blocked the action, or failed. */
      outcome: "success" | "blocked" | "error";
      /** The hook's output or message. */
      output?: string | undefined;
    }
  | {
      /** The agent asked the user questions. */
      type: "question";
      /** The questions. */
      questions: Question[];
      /** The answers to each question, in order. Absent if the questions were declined. */
      answers?: string[][] | undefined;
    }
  | {
      /** Something needs your attention, but the work continues. */
      type: "warning";
      /** What happened. */
      message: string;
      /** The message in pieces, as in {@link Problem}. */
      parts?: Problem["parts"];
    }
  | {
      /** The agent sent a message that has no common event type. Read the message in `raw`. */
      type: "native";
      /** The kind of the message, if reins does not know that kind. */
      unrecognized?: string | undefined;
    }
  | {
      /** The agent printed a line that is not part of its protocol, such as a banner. */
      type: "unparsed";
      /** The line. */
      text: string;
    }
  | {
      /** The turn ended. This is the last event of every turn. */
      type: "result";
      /** The turn's result. */
      result: TurnResult;
    }
);

/** An event that a {@link Turn} yields. It always has `seq`, `at` and `turnId`. */
export type TurnEvent = AgentEvent & {
  /** The event's number in the session. */
  seq: number;
  /** When reins emitted the event, as an ISO 8601 time. */
  at: string;
  /** The `id` of the turn. */
  turnId: string;
};
