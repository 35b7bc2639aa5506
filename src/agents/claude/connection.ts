import { randomUUID } from "node:crypto";
import { ReinsError } from "../../core/errors.ts";
import type { ClaudeOptions } from "../../core/types.ts";
import type { Connection, DriverOptions, Host } from "../../driver/contract.ts";
import { sessionNotFound, shellRefused } from "../../driver/kit/failures.ts";
import { tooOld } from "../../driver/kit/versions.ts";
import { type JsonObject, num, obj, objects, str, strings } from "../../support/json.ts";
import { say, startFailed, unsupported } from "../../support/problems.ts";
import { deferred } from "../../support/waiting.ts";
import { toolServers } from "../../tools/over-mcp.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { sessionArgs } from "./args.ts";
import { Checkpoints } from "./checkpoints.ts";
import { ControlChannel } from "./control.ts";
import { Decoder } from "./decoder.ts";
import { verdictOf } from "./failures.ts";
import { Gate } from "./gate/gate.ts";
import { OWN_SANDBOX_OFF, sandboxVariables } from "./gate/sandbox.ts";
import { serverSet } from "./mcp-servers.ts";
import { isTaskOutput, TaskOutput } from "./progress/task-output.ts";
import { planVariables, Todos } from "./progress/todos.ts";
import { answerRequest, hookCallbacks } from "./requests.ts";
import { memoryVariables, NEVER_BARE, Settings } from "./settings.ts";
import { PROGRAM, traits } from "./traits.ts";
import { TurnTracker } from "./turn-tracker.ts";

const PROTOCOL = `-p --input-format=stream-json --output-format=stream-json --verbose --permission-prompt-tool=stdio
  --include-partial-messages --include-hook-events --forward-subagent-text`.split(/\s+/);
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export async function connect(options: DriverOptions<ClaudeOptions>, host: Host): Promise<Connection> {
  const { history, native } = options;
  const resumed = history !== undefined || native.fromPr !== undefined;
  const newId = !resumed || history?.fork ? host.process.observe("session id", randomUUID) : undefined;
  const info: Connection["info"] = { sessionId: newId ?? history?.id ?? "", model: options.model };
  const gate = new Gate(options, host);
  const todos = new Todos(options, host, () => ({ id: info.sessionId, transcriptPath }));
  const decoder = new Decoder(info, resumed, (event) => {
    host.events.emit(event);
    gate.see(event);
    todos.see(event);
    taskOutput.see(event);
  });
  const tracker = new TurnTracker();
  // Without the mark, the model has to search for a tool before it can call it.
  const servers = toolServers(options.tools, host, { _meta: { "anthropic/alwaysLoad": true } });
  const control: ControlChannel = new ControlChannel(host.signal, (request, signal) =>
    answerRequest(request, { host, gate, signal, taskCalls: decoder.taskCalls, toolServers: servers, checkpoints }),
  );
  const taskOutput = new TaskOutput(control, host);
  const checkpoints = options.capped ? new Checkpoints(control, decoder.meter, host) : undefined;
  const interrupt = async (): Promise<void> => void (await control.request("interrupt", { cancel_queued: true }));
  const refused = deferred<never>();
  let isStarting = true;
  let transcriptPath: string | undefined;

  const settings = new Settings(options, host);
  const confined = sandboxVariables(host);
  const contested = Object.keys({ ...settings.contested, ...confined });
  const merged = contested.length > 0 && { ...settings.withVariables(confined), ...(host.sandbox && OWN_SANDBOX_OFF) };
  const own = merged ? { ...native, settings: merged } : native;
  // Only the last --settings counts.
  if (contested.length > 0 && options.args.some((arg) => /^--settings(=|$)/.test(arg)))
    host.events.warn(`Claude Code's settings override ${contested.join(", ")}. Use native.settings, not --settings.`);
  control.send = await host.process.launch({
    args: [...PROTOCOL, ...(await sessionArgs({ ...options, native: own }, host, newId))],
    env: {
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
      ...memoryVariables(options, host),
      ...planVariables(options),
      ...confined,
    },
    // The listings of hooks and settings quote the user's commands, URLs and keys.
    isPrivate({ response }) {
      if (response === undefined) return false;
      const reply = obj(obj(response).response);
      return reply.eventCatalog !== undefined || (reply.effective !== undefined && isStarting) || isTaskOutput(reply);
    },
    onFrame(frame) {
      if (frame.type === "control_request")
        transcriptPath = str(obj(obj(frame.request).input).transcript_path) ?? transcriptPath;
      if (frame.type !== "stream_event" && control.receive(frame)) return;
      if (frame.subtype === "init") gate.places.add(str(obj(frame.memory_paths).auto), "memory");
      decoder.decode(frame);
      taskOutput.watch(frame);
      checkpoints?.watch(frame);
      if (frame.startup_failure_reason !== undefined) refused.reject(startFailure(frame, options));
      if (tracker.watch(frame, (result) => verdictOf(result, decoder.hints))) interrupt().catch(() => {});
    },
  });

  const supportedDialogKinds = options.dialogKinds.length > 0 ? options.dialogKinds : undefined;
  const offer = { hooks: hookCallbacks(options.capped), supportedDialogKinds, sdkMcpServers: [...servers.keys()] };
  const greeting = control.request("initialize", offer, UNTIMED);
  const hello = await Promise.race([greeting, refused.promise]);
  info.agentVersion = str(hello.claude_code_version);
  await assertGate(hello, control);
  if (
    host.sandbox &&
    obj(obj((await control.request("get_settings")).effective).env).CLAUDE_CODE_SHELL !== host.sandbox.shell
  )
    throw shellRefused("Claude Code");
  isStarting = false;
  const { tokenSource, subscriptionType } = obj(hello.account);
  decoder.loginSource =
    tokenSource === "none" ? undefined : (str(tokenSource) ?? (subscriptionType ? "claude.ai login" : undefined));

  // A skill's inline commands do not pass the gate.
  let skillShellIsOff = false;
  const guardSkills = async (): Promise<void> => {
    const off = !host.policy.allowsAll("bash");
    if (off !== skillShellIsOff)
      await control.request("apply_flag_settings", { settings: { disableSkillShellExecution: off || null } });
    skillShellIsOff = off;
  };
  await guardSkills();
  if (resumed && history?.id === undefined && !(await hasHistory(control))) {
    if (native.fromPr === undefined) throw sessionNotFound(undefined, options.cwd);
    throw new ReinsError(
      "session_not_found",
      `No session is linked to the pull request ${native.fromPr}. Start a new session.`,
    );
  }
  if (!UUID.test(info.sessionId)) info.sessionId = await currentId(control);
  await checkpoints?.start();
  if (Object.keys(options.mcpServers).length > 0) {
    await control.request("mcp_set_servers", { servers: serverSet(options.mcpServers, offer.sdkMcpServers) }, UNTIMED);
  }

  function say(content: string | JsonObject[], expand: boolean): string {
    const uuid = host.process.observe("message id", randomUUID);
    control.send({ type: "user", uuid, client_composed: !expand, message: { role: "user", content } });
    return uuid;
  }

  return {
    info,
    get transcriptPath() {
      return transcriptPath;
    },
    ready: () => tracker.busy.cleared(),
    prompt({ text, expand, images }) {
      decoder.hints = {};
      if (expand) gate.command(text);
      const blocks = images.map(({ mimeType, data }) => {
        return { type: "image", source: { type: "base64", media_type: mimeType, data } };
      });
      return tracker.begin(say(blocks.length === 0 ? text : [...blocks, { type: "text", text }], expand));
    },
    async steer(text) {
      if (!tracker.takesInput) return false;
      tracker.add(say(text, false));
      return true;
    },
    interrupt,
    control(method, params) {
      if (method === "set_permission_mode") gate.modeWasSet();
      return control.request(method, params);
    },
    async setModel(model) {
      info.model = str((await control.request("set_model", { model })).model) ?? model;
    },
    async setMode(mode) {
      await control.request("set_permission_mode", {
        mode: mode ?? (host.policy.mode === "native" && native.permissionMode ? native.permissionMode : "default"),
      });
      gate.modeWasSet();
      await guardSkills();
    },
    async contextUsage() {
      const { totalTokens, maxTokens } = await control.request("get_context_usage", { detail: "summary" });
      return { usedTokens: num(totalTokens), maxTokens: num(maxTokens) };
    },
    listModels: async () =>
      objects(hello.models).map((model) => ({ id: str(model.value) ?? "", displayName: str(model.displayName) })),
  };
}

async function assertGate(hello: JsonObject, control: ControlChannel): Promise<void> {
  if (hello.hooks_applied !== true || hello.hook_on_failure_supported !== true) {
    // The older releases do not tell their version.
    const { oldestVersion, package: name } = PROGRAM;
    throw unsupported(
      tooOld(traits, str(hello.claude_code_version)) ??
        `This Claude Code lets a call run when the gate fails: the oldest version that works is ${oldestVersion}. Update it (npm install -g ${name}).`,
    );
  }
  // Bare mode accepts the callback and never calls it. Settings can turn it on too, so Claude Code is asked (seen in 2.1.358).
  if ((await control.request("get_hooks_listing")).bareMode !== undefined) {
    throw startFailed(
      "Claude Code's bare mode switches the gate off. Remove --bare, and CLAUDE_CODE_SIMPLE from the environment and the settings.",
    );
  }
  await control.request("apply_flag_settings", { settings: { env: NEVER_BARE } });
}

function startFailure(result: JsonObject, { history, cwd }: DriverOptions<ClaudeOptions>): ReinsError {
  if (result.startup_failure_reason === "resume_target_not_found") return sessionNotFound(history?.id, cwd);
  return startFailed(
    `Claude Code could not start: ${strings(result.errors).join(" ") || str(result.startup_failure_reason)}`,
  );
}

/** With nothing to continue, Claude Code starts a new session and does not say so. */
async function hasHistory(control: ControlChannel): Promise<boolean> {
  const { messageBreakdown } = await control.request("get_context_usage", { detail: "summary" });
  const { userMessageTokens, assistantMessageTokens } = obj(messageBreakdown);
  return (num(userMessageTokens) ?? 0) + (num(assistantMessageTokens) ?? 0) > 0;
}

/** Before the first turn, only the status page names the session that Claude Code chose. */
async function currentId(control: ControlChannel): Promise<string> {
  const rows = objects((await control.request("get_status")).sections).flatMap((section) => objects(section.rows));
  const id = str(rows.find(({ label }) => label === "Session ID")?.value);
  if (id === undefined) throw startFailed(say`Claude Code did not say which session it opened. Give {resume} its id.`);
  return id;
}
