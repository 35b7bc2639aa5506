import { dirname, join } from "node:path";
import type { Connection, DriverOptions, Host, NativeCall } from "../../driver/contract.ts";
import { searchPathOf } from "../../process/environment.ts";
import { lookUp } from "../../support/json.ts";
import { say, unsupported } from "../../support/problems.ts";
import { connect as connectAcp } from "../acp/connection.ts";
import { RecordedCalls } from "./calls.ts";
import { chatFiles, ownPlaces, storedSession } from "./chats.ts";
import { POLICY_FILE, provePolicy } from "./handshake.ts";
import { failure, Notices } from "./notices.ts";
import { allowsEverything, allowsServer, policyFile } from "./policy-file.ts";
import { preloading } from "./preloading.ts";
import { narrowSearch } from "./search.ts";
import { ownServers, prepareServers } from "./servers.ts";
import { TOOLS } from "./tools.ts";
import { Transcript } from "./transcript.ts";
import { readUserSettings, type UserSettings } from "./user-settings.ts";

/** The first outranks `--skip-trust`, which sets the second. */
const UNTRUSTED = { GEMINI_RESTRICTED_MODE: "true", GEMINI_CLI_TRUST_WORKSPACE: "false" };

/** What Gemini CLI's built-in rules allow in one of its modes. */
function runsUnasked({ nativeTool }: NativeCall, nativeMode: string | undefined): boolean {
  const { tool, harmless = false } = lookUp(TOOLS, nativeTool) ?? {};
  return nativeMode === "yolo" || harmless || tool === "read" || tool === "web_search";
}

/** Its tools refuse a path outside the workspace. It splits the value at commas, and trims it (seen in 0.72.0). */
function includeFlag(folder: string): string {
  if (/,|\s$/.test(folder))
    throw unsupported(say`{addDirs}: Gemini CLI cannot take "${folder}", for its comma or final space. Rename it.`);
  return `--include-directories=${folder}`;
}

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { policy, sandbox } = host;
  const { cwd, history, model, systemPrompt } = options;
  const own = ownServers(options);
  // The user's rules go only into the policy file, which a replay does not need and a cassette must not hold.
  let settings: UserSettings | undefined;
  const { folder, credentialSource, trustedServers } = host.process.observe("settings", () => {
    settings = readUserSettings(options);
    return {
      folder: settings.folder,
      credentialSource: settings.authType ?? (options.env.GEMINI_API_KEY ? "GEMINI_API_KEY" : undefined),
      // A server of the session's takes the place of the user's of that name.
      trustedServers: settings.trustedServers.filter((server) => !own.includes(server)),
    };
  });
  const { orders, ...servers } = await prepareServers(options, host);
  const usagePath = await host.process.privateFile("usage.jsonl", "");
  const variablesPath = options.trustProject ? undefined : join(folder, ".env");
  const storedId = history && host.process.observe("stored session", () => storedSession(folder, cwd, history.id));

  // Only by not asking can the user's own allow rules decide.
  const asks = policy.mode !== "native" || !allowsEverything(policy);
  const unseenServers = trustedServers.filter((server) => allowsServer(policy, server));
  const offServers = trustedServers.filter((server) => !unseenServers.includes(server));
  for (const server of offServers) {
    const message = `The tools of the MCP server "${server}" are off: Gemini CLI never asks about a server with "trust". Remove that setting, or allow "mcp__${server}__*".`;
    host.events.warn(message);
  }
  const rules = settings ? policyFile(policy, settings, asks, offServers) : "";

  // The programs that it starts outside share its TMPDIR with commands, and Node keeps compiled code there.
  sandbox?.reserve("node-compile-cache");

  let sessionId = "";
  let nativeMode: string | undefined;
  const transcript = new Transcript(() => [usagePath, ...chatFiles(folder, cwd, sessionId)], host);
  const notices = new Notices(host.events.emit);
  const calls = new RecordedCalls(host, transcript, own, ({ nativeTool, tool = nativeTool }) => {
    const common = lookUp(TOOLS, nativeTool)?.tool;
    if (!asks || (nativeMode === "autoEdit" && (common === "edit" || common === "web_fetch"))) return true;
    if (tool.startsWith("mcp__")) return unseenServers.length > 0;
    // Its built-in skills load without asking (seen in 0.72.0). They only add instructions.
    return nativeTool === "activate_skill" || policy.allowsAll(common ?? nativeTool);
  });

  const connection = await connectAcp(options, host, {
    ...servers,
    launch: {
      args: [
        "--acp",
        `--admin-policy=${await host.process.privateFile(POLICY_FILE, rules)}`,
        ...options.addDirs.map(includeFlag),
        ...(model === undefined ? [] : [`--model=${model}`]),
      ],
      env: {
        // Otherwise it starts twice, to give itself a larger heap.
        GEMINI_CLI_NO_RELAUNCH: "true",
        // For a build that takes no preloaded module.
        NO_BROWSER: "true",
        ...(systemPrompt !== undefined && {
          GEMINI_SYSTEM_MD: await host.process.privateFile("system.md", systemPrompt),
        }),
        ...(!options.trustProject && UNTRUSTED),
        // It takes bash from PATH, and has each command list its jobs in a temporary file (seen in 0.72.0).
        ...(sandbox && { PATH: `${dirname(sandbox.shell)}:${searchPathOf(options.env)}`, TMPDIR: sandbox.shared }),
        ...(await preloading(options, host, { servers: orders, variablesPath, usagePath })),
      },
    },
    credentialSource,
    baseMode: asks ? "default" : undefined,
    async prepare(rpc) {
      await provePolicy(rpc, host, cwd, rules);
      if (storedId === undefined || !history?.fork) return storedId;
      return (await import("./past/fork.ts")).copyChat(storedId, options, host);
    },
    checkMode(next) {
      const unseen = [
        !asks && !allowsEverything(policy) && "any call that its own settings allow",
        unseenServers.some((server) => !allowsServer(policy, server)) && 'the MCP servers that have "trust"',
        next === "autoEdit" && !(policy.allowsAll("edit") && policy.allowsAll("web_fetch")) && "edits and fetches",
      ].find(Boolean);
      if (unseen) {
        throw unsupported(
          `That mode cannot be enforced: this Gemini CLI would not ask about ${unseen}. Resume the session with the permissions that you want.`,
        );
      }
      nativeMode = next;
    },
    intercept(update, blocks) {
      calls.release();
      return notices.take(update, blocks);
    },
    describe(state) {
      const call = calls.describe(state);
      return settings?.respectsGitIgnore ? { ...call, spec: narrowSearch(call, options) } : call;
    },
    objection: (state) => calls.objection(state),
    runsUnasked: asks ? runsUnasked : () => false,
    report: (result, state) => calls.report(result, state),
    endTurn({ stopReason }, blocks) {
      const hidden = notices.endTurn(stopReason);
      calls.endTurn(stopReason === "end_turn" && hidden === undefined ? blocks : undefined);
      return hidden;
    },
    failure,
  });
  sessionId = connection.info.sessionId;
  transcript.skip();
  // No setting offers the tool to another model (seen in 0.72.0).
  if (options.plans && !/^gemini-2\b/.test(connection.info.model ?? ""))
    host.events.warn(say`{plans} has no effect: Gemini CLI gives its tool for a to-do list only to Gemini 2 models.`);
  for (const place of host.process.observe("own places", () => ownPlaces(folder, cwd, sessionId)))
    host.events.emit({ type: "own_place", ...place });
  return connection;
}
