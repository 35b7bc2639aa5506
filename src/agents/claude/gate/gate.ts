import { sep } from "node:path";
import type { DriverEvent, DriverOptions, Host, NativeCall } from "../../../driver/contract.ts";
import { type JsonObject, lookUp, str } from "../../../support/json.ts";
import { isCustomSubagent, TOOLS, toCall } from "../tools.ts";
import { findTranscript } from "./find-transcript.ts";
import { OwnPlaces } from "./places.ts";
import { PlanFile } from "./plan-file.ts";

/** What Claude Code tells the model of a call whose hook it could not ask (seen in 2.1.358). */
const UNREACHED =
  /so its PreToolUse hook could not check this call|^PreToolUse:\S+ hook error: \[http:\/\/127\.0\.0\.1:\d+\]: failed; blocking/;

/** The `PreToolUse` hook of one session, however Claude Code is run. */
export class Gate {
  readonly places: OwnPlaces;
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #planFile = new PlanFile();
  /** The calls that the hook was asked about, and the tools of those that it has not been. */
  readonly #asked = new Set<string>();
  readonly #unasked = new Map<string, string>();
  /** The model entered plan mode by itself. */
  #isOwnPlan = false;

  constructor(options: DriverOptions, host: Host) {
    this.#options = options;
    this.#host = host;
    this.places = new OwnPlaces(options, host);
  }

  /** The hook has been called. That counts before its answer, which may be withdrawn. */
  arrive(input: JsonObject): void {
    const callId = str(input.tool_use_id) ?? "";
    this.#asked.add(callId);
    this.#unasked.delete(callId);
    this.places.addSession(input);
  }

  async answer(input: JsonObject, parentCallId: string | undefined, signal: AbortSignal): Promise<JsonObject> {
    const { policy, calls, playsFormat1 } = this.#host;
    const call = { ...toCall(input.tool_use_id, input.tool_name, input.tool_input), parentCallId, cwd: str(input.cwd) };
    const [isPlanning, leavesPlan] = [input.permission_mode === "plan", call.nativeTool === "ExitPlanMode"];
    // With nobody to review it, a plan mode that the model chose is its own affair, and the session's mode decides.
    const isUnreviewed =
      this.#isOwnPlan && policy.mode !== "native" && (!this.#options.attended || policy.mode === "read-only");
    // The user's own kinds of subagent can be defined to work in a new worktree, which the call does not show.
    if (policy.mode === "read-only" && isCustomSubagent(call)) call.spec = { tool: "subagent" };
    if (leavesPlan && isUnreviewed) call.spec = { harmless: true };
    if (isPlanning && !playsFormat1) await this.#addPlanFile(call, str(input.transcript_path), signal);

    const agentRestricts = !leavesPlan && (isPlanning ? !isUnreviewed : input.permission_mode === "dontAsk");
    const verdict = await calls.gate(call, { signal, agentRestricts, needsPerson: leavesPlan });
    if (call.nativeTool === "EnterPlanMode" && !isPlanning)
      this.#isOwnPlan = verdict.decision !== "deny" && !playsFormat1;
    const output =
      verdict.decision === "deny"
        ? { permissionDecision: "deny", permissionDecisionReason: verdict.reason }
        : // A question that a hook allows is never asked, so it is left to reach the permission prompt.
          {
            permissionDecision:
              verdict.decision === "allow" && call.nativeTool !== "AskUserQuestion" ? "allow" : undefined,
            updatedInput: verdict.nativeInput,
          };
    return { hookSpecificOutput: { hookEventName: "PreToolUse", ...output } };
  }

  /** The caller has chosen a mode, so a plan mode from now on is the caller's. */
  modeWasSet(): void {
    this.#isOwnPlan = false;
  }

  /** Sees each prompt that Claude Code may take for a command. */
  command(text: string): void {
    if (/^\s*\/plan\b/.test(text)) this.modeWasSet();
  }

  /** Sees each of the driver's events, and ends the session if one shows a call that went around the hook. */
  readonly see = (event: DriverEvent): void => {
    if (this.#host.playsFormat1) return;
    if (event.type === "tool_call" && !this.#asked.has(event.callId)) this.#unasked.set(event.callId, event.nativeTool);
    if (event.type !== "tool_result" && event.type !== "tool_refused") return;
    if (event.type === "tool_result") this.places.addResult(event.detail);
    const tool = this.#unasked.get(event.callId);
    if (tool === undefined) return;
    this.#unasked.delete(event.callId);
    const said = event.type === "tool_result" ? event.output : event.reason;
    if (UNREACHED.test(said)) this.lose(`could not ask about a call of ${tool}`, said);
    else if (event.type === "tool_result" && !event.isError && hasEffects(tool))
      this.lose(`ran ${tool} without asking`);
  };

  /** `said` is Claude Code's own account of it. */
  lose(what: string, said = "Check what its settings say of hooks."): void {
    this.#host.process.lose(`The gate is lost: Claude Code ${what}. ${said}`);
  }

  async #addPlanFile({ nativeTool }: NativeCall, transcript: string | undefined, signal: AbortSignal): Promise<void> {
    if (transcript === undefined || !/^(Write|Edit)$/.test(nativeTool)) return;
    const path = await this.#planFile.find(findTranscript(transcript), signal);
    // The setting "plansDirectory" can put it into the project.
    const { cwd, addDirs } = this.#options;
    const isProtected =
      this.#host.policy.mode === "read-only" && [cwd, ...addDirs].some((root) => path?.startsWith(root + sep));
    this.places.add(path, isProtected ? "read" : "scratch");
  }
}

function hasEffects(nativeTool: string): boolean {
  const spec = lookUp(TOOLS, nativeTool);
  return spec === undefined ? nativeTool.startsWith("mcp__") : !spec.harmless;
}
