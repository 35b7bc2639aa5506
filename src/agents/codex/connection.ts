import { isDeepStrictEqual } from "node:util";
import { ReinsError } from "../../core/errors.ts";
import type { CodexOptions } from "../../core/types.ts";
import { version } from "../../core/version.ts";
import type { Connection, DriverOptions, Host } from "../../driver/contract.ts";
import { assertMode } from "../../driver/kit/failures.ts";
import { dataUrl } from "../../support/image.ts";
import { isObject, type JsonObject, obj, objects, str } from "../../support/json.ts";
import { startFailed } from "../../support/problems.ts";
import { serveTools } from "../../tools/over-mcp.ts";
import { UNTIMED } from "../../wire/pending.ts";
import { RpcPeer } from "../../wire/rpc.ts";
import { MainLimit } from "./account/limits.ts";
import { FULL_ACCESS, Requirements } from "./account/requirements.ts";
import { loggingRetries, longRetryIn } from "./account/retry-log.ts";
import { Decoder } from "./decoder.ts";
import { turnError } from "./failures.ts";
import { GATE_ARGS, GateServer, gateConfig, gateFailure, proveGate } from "./gate.ts";
import { refuseForbiddenServers, refuseTakenNames, serverConfig, toolsMissingFrom } from "./host-tools.ts";
import { strictSchema } from "./output-schema.ts";
import { answerRequest } from "./requests.ts";
import { refuseOwnSandbox } from "./sandbox.ts";
import { ignoredSetting, NATIVE_MODES, restrictions, sandboxPolicy, threadSettings, withFolders } from "./settings.ts";
import { skillFolders } from "./skills.ts";
import { openThread, reloadThread, storedThread, tell, usualPermissions } from "./thread-opening.ts";
import { Threads } from "./threads.ts";
import { Turns } from "./turns.ts";

/** The listings of hooks and skills are the user's own, and settings and requirements may hold keys. */
function quotesSettings({ origins, requirements, data }: JsonObject): boolean {
  return (
    origins !== undefined || isObject(requirements) || objects(data).some((one) => "hooks" in one || "skills" in one)
  );
}

export async function connect(options: DriverOptions<CodexOptions>, host: Host): Promise<Connection> {
  const { policy } = host;
  const { cwd, native, effort, thinking } = options;
  const info: Connection["info"] = { sessionId: "" };
  const threads = new Threads();
  const gate = new GateServer(host, threads);
  const decoder = new Decoder(info, threads, gate, host.events.emit);
  const rpc: RpcPeer = new RpcPeer(host.signal, {
    onRequest: (method, params, signal) =>
      answerRequest(method, params, { host, calls: gate.calls, tools: options.tools, signal }),
    onNotification(method, params) {
      if (method === "serverRequest/resolved") rpc.withdraw(params.requestId);
      const ignored = method === "configWarning" ? ignoredSetting(str(params.summary) ?? "") : undefined;
      if (ignored)
        host.process.lose(`This version of Codex does not know the setting ${ignored}, so it would not hold.`);
      const failure = host.calls.isStopping() ? undefined : gateFailure(method, params);
      if (failure) host.process.lose(`Codex could not reach the gate: ${failure}`);
      decoder.decode(method, params);
      mainLimit.watch(method, params);
      turns.watch(method, params);
    },
  });
  const turns = new Turns(rpc, threads, (error) => turnError(error, decoder.retryAt, options.env.TZ));
  const mainLimit = new MainLimit(rpc, host.events.emit);

  const endpoint = await host.process.serve((request) => gate.handle(request));
  rpc.connect(
    await host.process.launch({
      args: ["app-server", ...GATE_ARGS],
      env: loggingRetries(options.env),
      isPrivate: ({ result }) => quotesSettings(obj(result)),
      onFrame: (frame) => rpc.receive(frame),
      onLog(line) {
        const retry = turns.running ? longRetryIn(line) : undefined;
        if (retry) host.events.emit(retry);
      },
    }),
  );
  const greeting = { clientInfo: { name: "reins", version }, capabilities: { experimentalApi: true } };
  const hello = await rpc.request("initialize", greeting, UNTIMED);
  rpc.notify("initialized");
  const [hooks, login, { requirements }] = await Promise.all([
    rpc.request("hooks/list", { cwds: [cwd] }),
    rpc.request("getAuthStatus", {}),
    rpc.request("configRequirements/read", {}),
  ]);
  const required = new Requirements(obj(requirements));
  required.check(native.sandbox, restrictions(policy));
  if (host.sandbox) refuseOwnSandbox(native.sandbox, required);
  // A proxy may add the credentials, so this is no failure yet.
  if (login.requiresOpenaiAuth === true && str(login.authMethod) === undefined)
    host.events.warn("Codex is not logged in. Run: codex login");
  const stored = await storedThread(rpc, options);
  const lacking = stored && options.tools.length > 0 ? toolsMissingFrom(stored, options.tools, host) : [];
  const toolServers = await serveTools(lacking, host);
  decoder.servers.own.push(...Object.keys(toolServers));
  const serverNames = Object.keys({ ...options.mcpServers, ...toolServers });
  await refuseTakenNames(rpc, cwd, serverNames);
  const servers = { ...serverConfig(options, toolServers), ...gateConfig(hooks, endpoint) };
  const settings = (): JsonObject => threadSettings(options, policy, servers);
  const opened = await openThread(rpc, options, stored, settings());

  const threadId = str(obj(opened.thread).id);
  if (threadId === undefined) throw startFailed("Codex opened a thread without an id.");
  threads.mainId = threadId;
  await proveGate(rpc, threadId);
  if (isObject(requirements)) await refuseForbiddenServers(rpc, threadId, serverNames);
  for (const path of await skillFolders(rpc, options, str(hello.codexHome)))
    host.events.emit({ type: "own_place", path, use: "read" });
  if (host.sandbox) host.events.emit({ type: "own_place", path: `${str(hello.codexHome)}/tmp`, use: "read" });
  if (policy.mode !== "native" && native.sandbox === undefined && required.notice) host.events.warn(required.notice);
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
    const sandbox =
      sandboxPolicy(host.sandbox && FULL_ACCESS) ?? sandboxPolicy(nativeMode) ?? sandboxPolicy(native.sandbox);
    if (policy.mode === "native" && usual !== undefined) {
      const { approvalPolicy, approvalsReviewer } = usual;
      return { approvalPolicy, approvalsReviewer, sandboxPolicy: withFolders(sandbox ?? usual.sandbox, options) };
    }
    return {
      ...required.approvals,
      ...(sandbox ? { sandboxPolicy: withFolders(sandbox, options) } : required.widestSandbox),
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
    async close() {
      // Codex writes a thread to disk with its first item. Without one, the id could not be resumed (seen in 0.177.3).
      if (!stored && !threads.get().hasRun)
        await tell(rpc, threadId, "The session was closed before its first prompt.");
    },
    control: (method, params) => rpc.call(method, params),
    async setModel(next) {
      model = next;
    },
    async setMode(mode) {
      assertMode("Codex", mode, NATIVE_MODES);
      const next = restrictions(policy);
      required.check(mode, next);
      if (host.sandbox && mode !== "plan") refuseOwnSandbox(mode, required);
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
        await reloadThread(rpc, threadId, { ...settings(), sandbox: "read-only", model })
          .then(() => proveGate(rpc, threadId))
          .catch((error: unknown) => {
            host.process.lose("Codex could not load the thread again with its new permissions.");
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
