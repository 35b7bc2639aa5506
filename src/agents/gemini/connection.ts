import type { Connection, DriverOptions } from "../../core/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { sessionNotFound } from "../../core/failures.ts";
import type { Host } from "../../core/host.ts";
import { lookUp, str } from "../../core/json.ts";
import type { NativeCall } from "../../core/tool-table.ts";
import { connect as connectAcp } from "../acp/connection.ts";
import { RecordedCalls } from "./calls.ts";
import { chatFiles, latestChat, type StoredChat } from "./chats.ts";
import { POLICY_FILE, provePolicy } from "./handshake.ts";
import { failure, Notices } from "./notices.ts";
import { allowsEverything, allowsServer, policyFile } from "./policy-file.ts";
import { TOOLS } from "./tools.ts";
import { Transcript } from "./transcript.ts";
import { readUserSettings } from "./user-settings.ts";

/** The first outranks `--skip-trust`, which sets the second. */
const UNTRUSTED = { GEMINI_RESTRICTED_MODE: "true", GEMINI_CLI_TRUST_WORKSPACE: "false" };

function storedChat(folder: string, cwd: string, id: string | undefined): StoredChat {
  // Every start leaves an empty chat behind, which is not the one to continue.
  const chat = latestChat(chatFiles(folder, cwd, id), (record, found) =>
    id === undefined ? record.type === "gemini" : found === id,
  );
  if (chat === undefined) throw sessionNotFound(id, cwd);
  return chat;
}

/** What Gemini CLI's built-in rules allow in one of its modes. */
function runsUnasked({ nativeTool }: NativeCall, nativeMode: string | undefined): boolean {
  const { tool, harmless = false } = lookUp(TOOLS, nativeTool) ?? {};
  return nativeMode === "yolo" || harmless || tool === "read" || tool === "web_search";
}

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { policy } = host;
  const { cwd, history, model, systemPrompt } = options;
  const settings = readUserSettings(options);
  const { folder, trustedServers } = settings;
  const stored = history && storedChat(folder, cwd, history.id);
  const forked = stored && history.fork ? await host.privateFile("fork.jsonl", stored.text) : undefined;

  // Only by not asking can the user's own allow rules decide.
  const asks = policy.mode !== "native" || !allowsEverything(policy);
  const unseenServers = trustedServers.filter((server) => allowsServer(policy, server));
  const offServers = trustedServers.filter((server) => !unseenServers.includes(server));
  for (const server of offServers) {
    const message = `The tools of the MCP server "${server}" are off: Gemini CLI never asks about a server with "trust". Remove that setting, or allow "mcp__${server}__*".`;
    host.emit({ type: "warning", message });
  }
  const rules = policyFile(policy, settings, asks, offServers);

  let sessionId = "";
  let nativeMode: string | undefined;
  const transcript = new Transcript(() => chatFiles(folder, cwd, sessionId), host.emit);
  const notices = new Notices(host.emit);
  const calls = new RecordedCalls(host, transcript, ({ nativeTool, tool = nativeTool }) => {
    const common = lookUp(TOOLS, nativeTool)?.tool;
    if (!asks || (nativeMode === "autoEdit" && (common === "edit" || common === "web_fetch"))) return true;
    return tool.startsWith("mcp__") && unseenServers.length > 0;
  });

  const connection = await connectAcp(options, host, {
    launch: {
      args: [
        "--acp",
        `--admin-policy=${await host.privateFile(POLICY_FILE, rules)}`,
        ...(model === undefined ? [] : [`--model=${model}`]),
        ...(forked === undefined ? [] : [`--session-file=${forked}`]),
      ],
      env: {
        // Otherwise it starts twice, to give itself a larger heap.
        GEMINI_CLI_NO_RELAUNCH: "true",
        ...(systemPrompt !== undefined && { GEMINI_SYSTEM_MD: await host.privateFile("system.md", systemPrompt) }),
        ...(!options.trustProject && UNTRUSTED),
      },
    },
    credentialSource: settings.authType ?? (options.env.GEMINI_API_KEY ? "GEMINI_API_KEY" : undefined),
    baseMode: asks ? "default" : undefined,
    async prepare(rpc) {
      await provePolicy(rpc, host, cwd, rules);
      if (forked === undefined) return stored?.id;
      // The import notes where it came from, and that path is this session's alone.
      const copy = latestChat(chatFiles(folder, cwd), ({ content }) => str(content)?.endsWith(forked) ?? false);
      if (copy === undefined) throw new ReinsError("start_failed", "Gemini CLI made no copy of the session to fork.");
      return copy.id;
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
