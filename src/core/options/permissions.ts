/** Which tool calls run without approval. `deny` rules apply in every mode. */
export type PermissionMode =
  /** Reading inside `cwd` is allowed. Other calls are denied without asking. */
  | "read-only"
  /** Reading inside `cwd` is allowed. Other calls need approval. */
  | "ask"
  /**
   * Reading and editing inside `cwd` are allowed, except edits to `.git`, agent settings and hook scripts. Other calls
   * need approval.
   */
  | "edit"
  /** Every call is allowed. */
  | "allow-all"
  /** The agent's own settings decide. The agent's permission prompts go to `onPermission`. */
  | "native";

/** Who or what made a permission decision. */
export type DecidedBy =
  /** A rule in `permissions`. */
  | "rule"
  /** The permission mode. */
  | "mode"
  /** A hook. */
  | "hook"
  /** Your `onPermission` callback. */
  | "handler"
  /** The agent, by its own settings. */
  | "agent"
  /** The call needed approval, and nobody answered. */
  | "unattended";

/** A tool call's arguments. The object has the agent's own keys, and these common keys beside them. */
export interface ToolInput {
  /** For `bash`: the shell command. */
  command?: string;
  /** For `edit` and `read`: the absolute paths of the files. */
  paths?: string[];
  /** For `web_fetch`: the URL. */
  url?: string;
  /** For `web_search`: the search terms. */
  query?: string;
  [key: string]: unknown;
}

/**
 * A session's permission policy. A rule is a tool, such as `bash`, or a tool with a pattern, such as `bash(git diff
 * *)`.
 */
export interface Permissions {
  /** Which calls run without approval. Default: `ask`. */
  mode?: PermissionMode | undefined;
  /** Rules for calls that run without approval. Default: none. */
  allow?: readonly string[] | undefined;
  /** Rules for calls that never run. These rules override everything else. Default: none. */
  deny?: readonly string[] | undefined;
  /** An allowlist of rules. Every other call is denied, and an empty list denies all calls. Default: no restriction. */
  only?: readonly string[] | undefined;
  /** The only files and directories that may be edited. An empty list denies all edits. Default: no restriction. */
  writePaths?: readonly string[] | undefined;
  /**
   * Emits a `warning` instead of failing with `unsupported` when the agent cannot enforce a restriction. It never
   * waives `sandbox`. Default: `false`.
   */
  bestEffort?: boolean | undefined;
}

/** The argument of `onPermission`: a tool call that needs approval. */
export interface PermissionRequest {
  /** The id of the tool call, as in its `tool_call` event. */
  callId: string;
  /** The tool's common name, as in the `tool_call` event. */
  tool: string;
  /** The agent's own name for the tool. */
  nativeTool: string;
  /** The arguments of the tool call. */
  input: ToolInput;
  /** For a subagent's tool call: the `callId` of the call that started the subagent. */
  parentCallId?: string | undefined;
  /** One line that describes the call, such as `Run npm test`. */
  displayName: string;
  /** What an edit would change, as a unified diff. */
  diff?: string | undefined;
  /** Rules that would allow such calls, ready for `remember`. Empty if only a rule for the whole tool would do. */
  suggestions: string[];
  /** Whether the agent wants a person to decide, as for the approval of a plan. */
  needsPerson: boolean;
  /** Fires when the answer is no longer needed, because the turn stopped or `timeouts.permissionMs` passed. */
  signal: AbortSignal;
}

/** The answer to a {@link PermissionRequest}. */
export type PermissionDecision =
  | {
      /** Runs the call. */
      decision: "allow";
      /** Keys of the call's input to change. The `deny` rules are checked again. */
      input?: ToolInput | undefined;
      /** Rules to allow for the rest of the session. */
      remember?: readonly string[] | undefined;
    }
  | {
      /** Denies the call. */
      decision: "deny";
      /** The reason, which the model reads. */
      reason?: string | undefined;
      /** Also ends the turn, with the status `interrupted`. Default: `false`. */
      interrupt?: boolean | undefined;
    };
