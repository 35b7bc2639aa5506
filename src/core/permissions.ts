export const MODES = ["read-only", "ask", "edit", "allow-all", "native"] as const;

/** What the gate allows without asking. */
export type PermissionMode = "read-only" | "ask" | "edit" | "allow-all" | "native";

export const COMMON_TOOLS = ["bash", "edit", "read", "web_search", "web_fetch", "subagent", "question"] as const;
export type CommonTool = (typeof COMMON_TOOLS)[number];

/** The common tool that a name spells, in any case and with any separators. */
export function commonToolNamed(name: string): CommonTool | undefined {
  const folded = name.toLowerCase().replace(/[_-]/g, "");
  return COMMON_TOOLS.find((tool) => tool.replace("_", "") === folded);
}

/** Who made a permission decision. `unattended` means that a person was needed and none answered. */
export type DecidedBy = "rule" | "mode" | "hook" | "handler" | "agent" | "unattended";

/** A tool's arguments under the agent's own keys, with the common keys beside them. */
export interface ToolInput {
  /** For `bash`. */
  command?: string;
  /** For `edit` and `read`: absolute paths. */
  paths?: string[];
  /** For `web_fetch`. */
  url?: string;
  /** For `web_search`. */
  query?: string;
  [key: string]: unknown;
}

/** The policy of a session. A rule is a tool, such as `bash`, or a tool with a pattern, such as `bash(git diff *)`. */
export interface Permissions {
  /** Default: `ask`. */
  mode?: PermissionMode | undefined;
  /** Calls that run without asking. */
  allow?: readonly string[] | undefined;
  /** Calls that never run. Beats everything else. */
  deny?: readonly string[] | undefined;
  /** When given, every other call is denied. An empty list denies all. */
  only?: readonly string[] | undefined;
  /** When given, edits outside these files and folders are denied. An empty list denies all edits. */
  writePaths?: readonly string[] | undefined;
  /** Turns a restriction that the agent cannot enforce from an `unsupported` error into a `warning`. */
  bestEffort?: boolean | undefined;
}

/** A call that neither the rules nor the mode decide. */
export interface PermissionRequest {
  callId: string;
  tool: string;
  nativeTool: string;
  input: ToolInput;
  parentCallId?: string | undefined;
  /** One line for a person, such as `Run npm test`. */
  displayName: string;
  /** What an edit would change, as a unified diff. */
  diff?: string | undefined;
  /** Rules that would allow such calls from now on, ready for `remember`. */
  suggestions: string[];
  /** The agent wants a person to see this one, as with a plan to approve. */
  needsPerson: boolean;
  /** Fires when the answer is no longer wanted: the turn stopped, or `timeouts.permissionMs` passed. */
  signal: AbortSignal;
}

/** The answer to a {@link PermissionRequest}. */
export type PermissionDecision =
  | {
      decision: "allow";
      /** Runs the call with these keys of its input changed. The deny rules are checked again. */
      input?: ToolInput | undefined;
      /** Rules to allow for the rest of the session. */
      remember?: readonly string[] | undefined;
    }
  | {
      decision: "deny";
      /** Shown to the model. */
      reason?: string | undefined;
      /** Also ends the turn, as `interrupted`. */
      interrupt?: boolean | undefined;
    };
