import { randomUUID } from "node:crypto";
import type { Connection, DriverOptions } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import type { Host } from "../../driver/host.ts";
import { type JsonObject, num, obj, objects, str, strings } from "../../support/json.ts";
import { deferred } from "../../support/waiting.ts";
import { toolServers } from "../../tools/over-mcp.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { sessionArgs } from "./args.ts";
import { Checkpoints } from "./checkpoints.ts";
import { ControlChannel } from "./control.ts";
import { Decoder } from "./decoder.ts";
import { verdictOf } from "./failures.ts";
import { serverSet } from "./mcp-servers.ts";
import type { ClaudeOptions } from "./options.ts";
import { answerRequest, hookCallbacks } from "./requests.ts";
import { TurnTracker } from "./turn-tracker.ts";

const PROTOCOL = [
  "-p",
  "--input-format=stream-json",
  "--output-format=stream-json",
  "--verbose",
  "--permission-prompt-tool=stdio",
  "--include-partial-messages",
  "--include-hook-events",
  "--forward-subagent-text",
];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export async function connect(options: DriverOptions<ClaudeOptions>, host: Host): Promise<Connection> {
  const { history, native } = options;
  const resumed = history !== undefined || native.fromPr !== undefined;
  const newId = !resumed || history?.fork ? host.observe("session id", randomUUID) : undefined;
  const info: Connection["info"] = { sessionId: newId ?? history?.id ?? "", model: options.model };
  const decoder = new Decoder(info, resumed, host.emit);
  const tracker = new TurnTracker();
  // Without the mark, the model has to search for a tool before it can call it.
  const servers = toolServers(options.tools, host, { _meta: { "anthropic/alwaysLoad": true } });
  const control: ControlChannel = new ControlChannel(host.signal, (request, signal) =>
    answerRequest(request, { host, signal, taskCalls: decoder.taskCalls, toolServers: servers, checkpoints }),
  );
  const checkpoints = options.capped ? new Checkpoints(control, decoder.meter, host) : undefined;
  const interrupt = async (): Promise<void> => void (await control.request("interrupt", { cancel_queued: true }));
  const refused = deferred<never>();
  let transcriptPath: string | undefined;

  control.send = await host.launch({
    args: [...PROTOCOL, ...(await sessionArgs(options, host, newId))],
    env: { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" },
    // The listing of hooks quotes the user's commands and URLs.
    isPrivate: ({ response }) => obj(obj(response).response).eventCatalog !== undefined,
    onFrame(frame) {
      if (frame.type === "control_request")
        transcriptPath = str(obj(obj(frame.request).input).transcript_path) ?? transcriptPath;
      if (frame.type !== "stream_event" && control.receive(frame)) return;
      decoder.decode(frame);
      checkpoints?.watch(frame);
      if (frame.startup_failure_reason !== undefined) refused.reject(startFailure(frame, options));
      if (tracker.watch(frame, (result) => verdictOf(result, decoder.hints))) interrupt().catch(() => {});
    },
  });

  const supportedDialogKinds = options.dialogKinds.length > 0 ? options.dialogKinds : undefined;
  const offer = { hooks: hookCallbacks(options.capped), supportedDialogKinds, sdkMcpServers: [...servers.keys()] };
  const greeting = control.request("initialize", offer, UNTIMED);
  const hello = await Promise.race([greeting, refused.promise]);
  await assertGate(hello, control);
  info.agentVersion = str(hello.claude_code_version);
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
    const uuid = host.observe("message id", randomUUID);
    control.send({ type: "user", uuid, client_composed: !expand, message: { role: "user", content } });
    return uuid;
  }

  return {
    info,
    get transcriptPath() {
      return transcriptPath;
    },
    ready: () => tracker.idle(),
    prompt({ text, expand, images }) {
      decoder.hints = {};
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
    control: (method, params) => control.request(method, params),
    async setModel(model) {
      info.model = str((await control.request("set_model", { model })).model) ?? model;
    },
    async setMode(mode) {
      await control.request("set_permission_mode", {
        mode: mode ?? (host.policy.mode === "native" && native.permissionMode ? native.permissionMode : "default"),
      });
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
    throw new ReinsError("start_failed", "This version of Claude Code lets a call run when the gate fails. Update it.");
  }
  // Bare mode accepts the callback and never calls it. Settings can turn it on too, so Claude Code is asked (seen in 2.1.358).
  if ((await control.request("get_hooks_listing")).bareMode !== undefined) {
    throw new ReinsError(
      "start_failed",
      "Claude Code's bare mode switches the gate off. Remove --bare, and CLAUDE_CODE_SIMPLE from the environment and the settings.",
    );
  }
}

function startFailure(result: JsonObject, { history, cwd }: DriverOptions<ClaudeOptions>): ReinsError {
  if (result.startup_failure_reason === "resume_target_not_found") return sessionNotFound(history?.id, cwd);
  return new ReinsError(
    "start_failed",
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
  if (id === undefined)
    throw new ReinsError("start_failed", 'Claude Code did not say which session it opened. Give "resume" its id.');
  return id;
}
