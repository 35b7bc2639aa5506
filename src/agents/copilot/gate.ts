import type { Host } from "../../driver/contract.ts";
import { type JsonObject, obj, str } from "../../support/json.ts";
import type { Calls } from "./calls.ts";
import { inputOf, specOf } from "./tools.ts";

const UNKNOWN_CALL = "This call could not be matched to one that the model made, so it is denied.";

/**
 * Answers the `preToolUse` hook. An approval is given as no opinion, so that Copilot's own rules are
 * still asked. The prompt that they may raise gets the same verdict, from `answerPermission`.
 */
export async function answerHook(input: JsonObject, host: Host, calls: Calls): Promise<JsonObject> {
  const deny = (reason: string): JsonObject => ({ permissionDecision: "deny", permissionDecisionReason: reason });
  const [nativeTool, nativeInput] = [str(input.toolName) ?? "unknown", inputOf(input.toolArgs)];
  const known = await calls.claim(str(input.agentId), nativeTool, nativeInput);
  if (known === undefined) {
    host.events.warn(`Copilot CLI asked about a call of ${nativeTool} that it never announced.`);
    return deny(UNKNOWN_CALL);
  }
  known.call = { ...known.call, nativeInput, spec: specOf(nativeTool, nativeInput), cwd: str(input.cwd) };
  const verdict = await host.calls.gate(known.call);
  known.answered = true;
  if (verdict.decision === "deny") return deny(verdict.reason);
  return { modifiedArgs: typeof input.toolArgs === "string" ? verdict.nativeInput?.input : verdict.nativeInput };
}

/** Answers Copilot's own prompt. Without `feedback`, a rejection would end the turn. */
export async function answerPermission(data: JsonObject, host: Host, calls: Calls): Promise<JsonObject> {
  const request = obj(data.permissionRequest);
  const known = calls.get(str(request.toolCallId));
  // Some prompts are about no tool call, such as an MCP server's wish to use the model.
  const call = known?.call ?? {
    callId: str(data.requestId) ?? "",
    nativeTool: `${str(request.kind) ?? "unknown"}_permission`,
    nativeInput: request,
  };
  if (known === undefined && /^(shell|write|read|url|path|mcp|hook)$/.test(str(request.kind) ?? "")) {
    return { kind: "reject", feedback: UNKNOWN_CALL };
  }
  const hasChangedInput = known?.answered ?? false;
  const verdict = await host.calls.approve(call, { fixedInput: true });
  if (verdict.decision === "deny") return { kind: "reject", feedback: verdict.reason };
  if (known === undefined) host.events.emit({ type: "tool_result", callId: call.callId, output: "", isError: false });
  if (verdict.nativeInput === undefined || hasChangedInput) return { kind: "approve-once" };
  return { kind: "reject", feedback: "This call was approved only with changed input, which came too late." };
}
