import type { Connection, DriverOptions } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import type { Host } from "../../driver/host.ts";
import { lookUp } from "../../support/json.ts";
import type { NativeCall } from "../../driver/tool-table.ts";
import { connect as connectAcp } from "../acp/connection.ts";
import { RecordedCalls } from "./calls.ts";
import { chatFiles, storedSession } from "./chats.ts";
import { POLICY_FILE, provePolicy } from "./handshake.ts";
import { failure, Notices } from "./notices.ts";
import { allowsEverything, allowsServer, policyFile } from "./policy-file.ts";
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

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { policy } = host;
  const { cwd, history, model, systemPrompt } = options;
  const own = ownServers(options);
  // The user's rules go only into the policy file, which a replay does not need and a cassette must not hold.
  let settings: UserSettings | undefined;
  const { folder, credentialSource, trustedServers } = host.observe("settings", () => {
    settings = readUserSettings(options);
    return {
      folder: settings.folder,
      credentialSource: settings.authType ?? (options.env.GEMINI_API_KEY ? "GEMINI_API_KEY" : undefined),
      // A server of the session's takes the place of the user's of that name.
      trustedServers: settings.trustedServers.filter((server) => !own.includes(server)),
    };
  });
  const { env: serversEnv, ...servers } = await prepareServers(options, host);
  const storedId = history && host.observe("stored session", () => storedSession(folder, cwd, history.id));

  // Only by not asking can the user's own allow rules decide.
  const asks = policy.mode !== "native" || !allowsEverything(policy);
  const unseenServers = trustedServers.filter((server) => allowsServer(policy, server));
  const offServers = trustedServers.filter((server) => !unseenServers.includes(server));
  for (const server of offServers) {
    const message = `The tools of the MCP server "${server}" are off: Gemini CLI never asks about a server with "trust". Remove that setting, or allow "mcp__${server}__*".`;
    host.emit({ type: "warning", message });
  }
  const rules = settings ? policyFile(policy, settings, asks, offServers) : "";

  let sessionId = "";
  let nativeMode: string | undefined;
  const transcript = new Transcript(() => chatFiles(folder, cwd, sessionId), host);
  const notices = new Notices(host.emit);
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
        `--admin-policy=${await host.privateFile(POLICY_FILE, rules)}`,
        ...(model === undefined ? [] : [`--model=${model}`]),
      ],
      env: {
        // Otherwise it starts twice, to give itself a larger heap.
        GEMINI_CLI_NO_RELAUNCH: "true",
        ...(systemPrompt !== undefined && { GEMINI_SYSTEM_MD: await host.privateFile("system.md", systemPrompt) }),
        ...(!options.trustProject && UNTRUSTED),
        ...serversEnv,
      },
    },
    credentialSource,
    baseMode: asks ? "default" : undefined,
    async prepare(rpc) {
      await provePolicy(rpc, host, cwd, rules);
      return storedId;
    },
    checkMode(next) {
      const unseen = [
        !asks && !allowsEverything(policy) && "any call that its own settings allow",
        unseenServers.some((server) => !allowsServer(policy, server)) && 'the MCP servers that have "trust"',
        next === "autoEdit" && !(policy.allowsAll("edit") && policy.allowsAll("web_fetch")) && "edits and fetches",
      ].find(Boolean);
      if (unseen) {
        throw new ReinsError(
          "unsupported",
          `That mode cannot be enforced: this Gemini CLI would not ask about ${unseen}. Resume the session with the permissions that you want.`,
        );
      }
      nativeMode = next;
    },
    intercept(update, blocks) {
      calls.release();
      return notices.take(update, blocks);
    },
    describe: (state) => calls.describe(state),
    objection: (state) => calls.objection(state),
    runsUnasked: asks ? runsUnasked : () => false,
    report: (result, state) => calls.report(result, state),
    endTurn() {
      calls.endTurn();
      return notices.endTurn();
    },
    failure,
  });
  sessionId = connection.info.sessionId;
  transcript.skip();
  return connection;
}
