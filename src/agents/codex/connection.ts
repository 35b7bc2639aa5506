import { isDeepStrictEqual } from "node:util";
import { dataUrl } from "../../core/content.ts";
import type { Connection, DriverOptions } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import type { Host } from "../../driver/host.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import { version } from "../../core/version.ts";
import { serveTools } from "../../tools/over-mcp.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { Decoder } from "./decoder.ts";
import { turnError } from "./failures.ts";
import { GATE_ARGS, GateServer, gateConfig } from "./gate.ts";
import { refuseTakenNames, serverConfig, toolsMissingFrom } from "./host-tools.ts";
import type { CodexOptions } from "./options.ts";
import { strictSchema } from "./output-schema.ts";
import { answerRequest } from "./requests.ts";
import { ignoredSetting, NATIVE_MODES, restrictions, sandboxPolicy, threadSettings } from "./settings.ts";
import { openThread, reloadThread, storedThread, tell, usualPermissions } from "./thread-opening.ts";
import { Threads } from "./threads.ts";
import { Turns } from "./turns.ts";

export async function connect(options: DriverOptions<CodexOptions>, host: Host): Promise<Connection> {
  const { policy } = host;
  const { cwd, native, effort, thinking } = options;
  const info: Connection["info"] = { sessionId: "" };
  const threads = new Threads();
  const gate = new GateServer(host, threads);
  const decoder = new Decoder(info, threads, gate, host.emit);
  const rpc: RpcPeer = new RpcPeer(host.signal, {
    onRequest: (method, params, signal) =>
      answerRequest(method, params, { host, calls: gate.calls, tools: options.tools, signal }),
    onNotification(method, params) {
      if (method === "serverRequest/resolved") rpc.withdraw(params.requestId);
      const ignored = method === "configWarning" ? ignoredSetting(str(params.summary) ?? "") : undefined;
      if (ignored) host.lose(`This version of Codex does not know the setting ${ignored}, so it would not hold.`);
      decoder.decode(method, params);
      turns.watch(method, params);
    },
  });
  const turns = new Turns(rpc, threads, (error) => turnError(error, decoder.retryAt));

  const endpoint = await host.serve((request) => gate.handle(request));
  rpc.connect(
    await host.launch({
      args: ["app-server", ...GATE_ARGS],
      // The listing of hooks quotes the user's commands, and the settings may hold keys.
      isPrivate: ({ result }) =>
        obj(result).origins !== undefined || objects(obj(result).data).some(({ hooks }) => hooks !== undefined),
      onFrame: (frame) => rpc.receive(frame),
    }),
  );
  const greeting = { clientInfo: { name: "reins", version }, capabilities: { experimentalApi: true } };
  const hello = await rpc.request("initialize", greeting, UNTIMED);
  rpc.notify("initialized");
  const [hooks, login] = await Promise.all([
    rpc.request("hooks/list", { cwds: [cwd] }),
    rpc.request("getAuthStatus", {}),
  ]);
  // A proxy may add the credentials, so this is no failure yet.
  if (login.requiresOpenaiAuth === true && str(login.authMethod) === undefined)
    host.emit({ type: "warning", message: "Codex is not logged in. Run: codex login" });
  const stored = await storedThread(rpc, options);
  const lacking = stored && options.tools.length > 0 ? toolsMissingFrom(stored, options.tools, host) : [];
  const toolServers = await serveTools(lacking, host);
  decoder.servers.own.push(...Object.keys(toolServers));
  await refuseTakenNames(rpc, cwd, Object.keys({ ...options.mcpServers, ...toolServers }));
  const servers = { ...serverConfig(options, toolServers), ...gateConfig(hooks, endpoint) };
  const settings = (): JsonObject => threadSettings(options, policy, servers);
  const opened = await openThread(rpc, options, stored, settings());

  const threadId = str(obj(opened.thread).id);
  if (threadId === undefined) throw new ReinsError("start_failed", "Codex opened a thread without an id.");
  threads.mainId = threadId;
  Object.assign(info, {
    sessionId: threadId,
    agentVersion: /\/(\S+)/.exec(str(hello.userAgent) ?? "")?.[1],
    model: str(opened.model),
  });
  decoder.credentialSource =
    str(login.authMethod) ?? (login.requiresOpenaiAuth ? undefined : `model provider ${str(opened.modelProvider)}`);
  // On a resumed thread, Codex keeps the developer's instructions that it began with (seen in 0.177.3).
  if (options.history && options.appendSystemPrompt) await tell(rpc, threadId, options.appendSystemPrompt);

  // Only a new thread in the mode native shows the user's own settings. A resumed one has those of its last turn.
  let usual = policy.mode === "native" && !options.history && !native.sandbox ? opened : undefined;
  const learnUsual = async (): Promise<void> => {
    if (policy.mode === "native") usual ??= await usualPermissions(rpc, settings());
  };
  await learnUsual();
  await decoder.servers.settled(Object.keys(options.mcpServers));

  let restricted = restrictions(policy);
  let model = info.model;
  let nativeMode: string | undefined;
  let hasPlanned = false;
  let turnIsGated = false;

  /** Under the mode native, Codex's own sandbox and approvals apply. Otherwise the gate alone decides. */
  function permissions(): JsonObject {
    const sandbox = sandboxPolicy(nativeMode) ?? sandboxPolicy(native.sandbox);
    if (policy.mode === "native" && usual !== undefined) {
      const { approvalPolicy, approvalsReviewer } = usual;
      return { approvalPolicy, approvalsReviewer, sandboxPolicy: sandbox ?? usual.sandbox };
    }
    return {
      approvalPolicy: "on-request",
      approvalsReviewer: "user",
      sandboxPolicy: sandbox ?? sandboxPolicy("danger-full-access"),
    };
  }

  return {
    info,
    prompt({ text, images, outputSchema }) {
      gate.reset();
      info.model = model;
      if (policy.mode === "native" && usual === undefined) {
        throw new ReinsError("turn_in_progress", "The mode is still being changed. Await setMode before you send.");
      }
      turnIsGated = policy.mode !== "native";
      hasPlanned ||= nativeMode === "plan";
      const mode = {
        mode: nativeMode === "plan" ? "plan" : "default",
        settings: { model, reasoning_effort: effort ?? opened.reasoningEffort },
      };
      return turns.run({
        input: [{ type: "text", text }, ...images.map((image) => ({ type: "image", url: dataUrl(image) }))],
        outputSchema: strictSchema(outputSchema),
        ...permissions(),
        model,
        effort,
        summary: thinking === undefined ? undefined : thinking ? "detailed" : "none",
        collaborationMode: hasPlanned ? mode : undefined,
      });
    },
    steer: (text) => turns.steer(text),
    interrupt: () => turns.interrupt(),
    control: (method, params) => rpc.call(method, params),
    async setModel(next) {
      model = next;
    },
    async setMode(mode) {
      if (mode !== undefined && !NATIVE_MODES.includes(mode)) {
        throw new ReinsError("invalid_options", `Codex has no mode "${mode}". Use one of: ${NATIVE_MODES.join(", ")}.`);
      }
      const next = restrictions(policy);
      const tightens = Object.keys(next).some((key) => !(key in restricted));
      // A running turn keeps its tools and its sandbox, which may be none.
      if (turns.running && (tightens || (policy.mode === "native" && (turnIsGated || mode !== nativeMode)))) {
        throw new ReinsError(
          "turn_in_progress",
          "Codex cannot make this change of mode during a turn. Await the turn, or interrupt it, first.",
        );
      }
      await learnUsual();
      if (!turns.running && !isDeepStrictEqual(next, restricted)) {
        await reloadThread(rpc, threadId, { ...settings(), sandbox: "read-only", model }).catch((error: unknown) => {
          host.lose("Codex could not load the thread again with its new permissions.");
          throw error;
        });
        restricted = next;
      }
      nativeMode = mode;
    },
    contextUsage: async () => decoder.context,
    async listModels() {
      const { data } = await rpc.request("model/list", { limit: 1000 });
      return objects(data).map((one) => ({ id: str(one.model) ?? "", displayName: str(one.displayName) }));
    },
  };
}
