import { join } from "node:path";
import type { DriverOptions, Host, OwnPlace, PolicyView } from "../../driver/contract.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import { deniedTools } from "../../driver/tool-table.ts";
import { type JsonObject, obj, objects, str, strings } from "../../support/json.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import { toolDeclarations } from "./own-tools.ts";
import { serverSettings } from "./servers.ts";
import { TOOLS } from "./tools.ts";

/** The tools to take from the model's list. */
export function excludedTools({ trustProject }: DriverOptions, policy: PolicyView): string[] {
  return [
    ...deniedTools(TOOLS, policy),
    // A search may run at the provider, where no hook sees it. The search of GitHub would only be denied.
    ...(policy.allowsAll("web_search") ? [] : ["web_search", "semantic_code_search"]),
    // It starts the servers that the checkout names, trusted or not.
    ...(trustProject ? [] : ["lsp"]),
  ];
}

/** All of a session's settings. A resumed session has forgotten them, so they are sent each time. */
export function sessionSettings(options: DriverOptions, { policy, events }: Host): JsonObject {
  const { systemPrompt, appendSystemPrompt, thinking, trustProject } = options;
  const content = [systemPrompt, appendSystemPrompt].filter((text) => text !== undefined).join("\n\n");
  const mode = systemPrompt === undefined ? "append" : "replace";
  return {
    clientName: "reins",
    workingDirectory: options.cwd,
    // Copilot loads skills and agents from such a folder. Without the setting it asks, and the gate answers.
    additionalDirectories: trustProject && options.addDirs.length > 0 ? options.addDirs : undefined,
    streaming: true,
    includeSubAgentStreamingEvents: true,
    hooks: true,
    requestPermission: true,
    requestUserInput: true,
    requestElicitation: true,
    requestExitPlanMode: true,
    tools: toolDeclarations(options.tools),
    mcpServers: serverSettings(options, events.hide),
    envValueMode: "direct",
    excludedTools: excludedTools(options, policy),
    toolFilterPrecedence: "excluded",
    enableConfigDiscovery: trustProject,
    enableFileHooks: trustProject ? undefined : false,
    systemMessage: content === "" && mode === "append" ? undefined : { mode, content },
    reasoningSummary: thinking === undefined ? undefined : thinking ? "detailed" : "none",
  };
}

/** Creates, resumes or forks the session. */
export async function openSession(rpc: RpcPeer, options: DriverOptions, settings: JsonObject): Promise<JsonObject> {
  const { history, cwd } = options;
  if (history === undefined) return rpc.request("session.create", settings, UNTIMED);
  const id = history.id ?? (await latestIn(rpc, cwd));
  // The id becomes part of a path.
  if (id === undefined || !/^\w[\w.-]*$/.test(id)) throw sessionNotFound(history.id, cwd);
  try {
    const copy = history.fork && (await rpc.request("sessions.fork", { sessionId: id, toEventId: history.cut }));
    const sessionId = copy ? copy.sessionId : id;
    return await rpc.request("session.resume", { ...settings, sessionId }, UNTIMED);
  } catch (error) {
    throw error instanceof RequestError && /not found/i.test(error.message) ? sessionNotFound(id, cwd) : error;
  }
}

/** Where Copilot sends its model: saved outputs, the session's own folder, and the files of the user's skills. */
export function ownPlaces(outputs: string, folder: string | undefined, home: string): OwnPlace[] {
  const saved: OwnPlace = { path: outputs, use: "read" };
  if (folder === undefined) return [saved];
  return [
    saved,
    { path: folder, use: "read" },
    { path: join(folder, "files"), use: "scratch" },
    { path: join(folder, "plan.md"), use: "scratch" },
    { path: join(folder, "..", "..", "skills"), use: "read" },
    { path: join(home, ".agents", "skills"), use: "read" },
  ];
}

async function latestIn(rpc: RpcPeer, cwd: string): Promise<string | undefined> {
  const { sessions } = await rpc.request("session.list", { filter: { cwd } });
  const modified = (session: JsonObject): number => Date.parse(str(session.modifiedTime) ?? "");
  const local = objects(sessions).filter(({ isRemote }) => isRemote !== true);
  return str(local.sort((a, b) => modified(b) - modified(a))[0]?.sessionId);
}

/** The deny rules in the user's settings. The server applies them only when told (seen in 1.0.102). */
export function usersDenyRules(settings: JsonObject): JsonObject[] {
  const urls = strings(obj(settings.deniedUrls).value).map((argument) => ({ kind: "url", argument }));
  const rules = strings(obj(obj(settings.permissions).value).deny).map((rule) => {
    const [, kind = rule, argument = null] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
    return { kind, argument };
  });
  return [...urls, ...rules];
}
