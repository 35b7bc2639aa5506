import type { PermissionMode } from "../core/types.ts";
import type { ToolCall } from "../driver/contract.ts";
import type { Environment } from "../process/environment.ts";
import { messageOf } from "../support/errors.ts";
import type { JsonObject } from "../support/json.ts";
import { readAnswer } from "./answers.ts";
import { type HookCommands, MOST_ANSWER_BYTES } from "./commands.ts";
import type { Effect, Hook, Occasion, SessionFacts } from "./hook.ts";
import { EVENTS, type Handler } from "./settings.ts";
import { asItIs, changesFrom, type ShapedCall, shapeCall, shapeResponse } from "./tool-shapes.ts";

export interface HandlerContext {
  env: Environment;
  commands: HookCommands;
  /** The agent's tools already have the format's names and shapes. */
  nativeShapes: boolean;
  /** Whether a call may fit the rule in a handler's `if`. */
  mayMatch(rule: string, call: ToolCall): Promise<boolean>;
}

const MODE_NAMES: Record<PermissionMode, string> = {
  "read-only": "dontAsk",
  ask: "default",
  edit: "acceptEdits",
  "allow-all": "bypassPermissions",
  native: "default",
};

interface Invocation {
  /** What the matcher is tried on. */
  subjects: string[];
  fields: JsonObject;
  shaped?: ShapedCall;
}

/** A command or http handler of Claude Code's format as a hook. */
export function settingsHook(handler: Handler, context: HandlerContext): Hook {
  const { event, label, timeout } = handler;
  const point = EVENTS[event] ?? "sessionEnd";
  let hasRun = false;
  return {
    point,
    event,
    label,
    background: handler.async,
    timeoutMs: timeout && timeout * 1000,
    async runs(occasion, facts) {
      if (occasion.point === "afterTool" && occasion.isError !== (event === "PostToolUseFailure")) return [];
      if (handler.once && hasRun) return [];
      if (handler.if !== undefined && !("call" in occasion && (await context.mayMatch(handler.if, occasion.call))))
        return [];
      const matching = invocations(occasion, context.nativeShapes).filter(({ subjects }) =>
        subjects.some(handler.matches),
      );
      hasRun ||= matching.length > 0;
      return matching.map(({ fields, shaped }) => async (signal) => {
        const input = JSON.stringify({ ...commonFields(facts), hook_event_name: event, ...fields });
        const env = { ...context.env, ...handler.env, CLAUDE_PROJECT_DIR: facts.cwd };
        const reply = await (handler.type === "http"
          ? post(handler, input, env, signal)
          : execute(handler, { input, env, signal, cwd: facts.cwd }, context));
        if (typeof reply !== "string") return reply;
        const { updatedInput, ...effect } = readAnswer(point, reply);
        return {
          ...effect,
          changes: updatedInput && shaped && point === "beforeTool" ? changesFrom(shaped, updatedInput) : undefined,
        };
      });
    },
  };
}

function commonFields({ sessionId, transcriptPath = "", cwd, mode }: SessionFacts): JsonObject {
  return { session_id: sessionId, transcript_path: transcriptPath, cwd, permission_mode: MODE_NAMES[mode] };
}

function invocations(occasion: Occasion, nativeShapes: boolean): Invocation[] {
  switch (occasion.point) {
    case "sessionStart": {
      const source = occasion.resumed ? "resume" : "startup";
      return [{ subjects: [source], fields: { source } }];
    }
    case "prompt":
      return [{ subjects: [""], fields: { prompt: occasion.prompt } }];
    case "turnEnd":
      return [
        {
          subjects: [""],
          fields: { stop_hook_active: occasion.continuations > 0, last_assistant_message: occasion.text },
        },
      ];
    case "sessionEnd":
      return [{ subjects: ["other"], fields: { reason: "other" } }];
  }
  const { call } = occasion;
  return (nativeShapes ? [asItIs(call.nativeTool, call)] : shapeCall(call)).map((shaped) => {
    const fields: JsonObject = {
      cwd: call.cwd,
      tool_name: shaped.name,
      tool_input: shaped.input,
      tool_use_id: call.callId,
    };
    if (occasion.point === "afterTool" && occasion.isError) fields.error = occasion.output;
    else if (occasion.point === "afterTool") {
      fields.tool_response = (nativeShapes ? occasion.detail : undefined) ?? shapeResponse(shaped, occasion.output);
    }
    // Agent was once called Task, and matchers still use that name.
    return { subjects: shaped.name === "Agent" ? ["Agent", "Task"] : [shaped.name], fields, shaped };
  });
}

/** Resolves with what the command printed, or with the block that exit code 2 means. */
async function execute(
  { command = "", args }: Handler,
  run: { input: string; env: Environment; cwd: string; signal: AbortSignal },
  { commands }: HandlerContext,
): Promise<string | Effect> {
  // With `args` there is no shell to expand these.
  const expand = (word: string): string =>
    word.replace(/\$\{(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT)\}/g, (whole, name: string) => run.env[name] ?? whole);
  const { code, ending, stdout, stderr } = await commands.run({
    ...run,
    command: args ? expand(command) : command,
    args: args?.map(expand),
  });
  if (code === 2) return { block: stderr || "A hook blocked it." };
  if (code !== 0) throw new Error(`it ${ending}${stderr && `: ${stderr.slice(-1000)}`}`);
  return stdout;
}

async function post(
  { url = "", headers = {}, allowedEnvVars = [] }: Handler,
  body: string,
  env: Environment,
  signal: AbortSignal,
): Promise<string> {
  const fill = (value: string): string =>
    value.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, braced?: string, bare?: string) => {
      const variable = braced ?? bare ?? "";
      return allowedEnvVars.includes(variable) ? (env[variable] ?? "") : "";
    });
  const filled = Object.fromEntries(Object.entries(headers).map(([key, value]) => [key, fill(value)]));
  // A redirect would carry the headers and the call to a host that the settings do not name.
  const request = {
    method: "POST",
    headers: { "content-type": "application/json", ...filled },
    body,
    signal,
    redirect: "manual",
  } as const;
  const response = await fetch(url, request).catch((error: unknown) => {
    // The error's own message can quote the URL or a header.
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    throw new Error(
      `the request could not be sent (${cause?.code ?? (cause ? messageOf(cause) : "check its url and headers")})`,
    );
  });
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MOST_ANSWER_BYTES) throw new Error(`its reply is longer than ${MOST_ANSWER_BYTES / 2 ** 20} MB`);
    chunks.push(chunk);
  }
  if (!response.ok) throw new Error(`the server answered with HTTP ${response.status}`);
  return Buffer.concat(chunks).toString();
}
