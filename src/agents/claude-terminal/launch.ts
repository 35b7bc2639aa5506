import type { ClaudeTerminalOptions } from "../../core/types.ts";
import type { DriverOptions, Host, ServerTable } from "../../driver/contract.ts";
import { type JsonObject, obj } from "../../support/json.ts";
import { shellWord } from "../../support/shell-word.ts";
import type { Endpoint } from "../../wire/shapes.ts";
import { sessionArgs } from "../claude/args.ts";
import { OWN_SANDBOX_OFF } from "../claude/gate/sandbox.ts";
import { unexpanded } from "../claude/mcp-servers.ts";
import { GATE_TIMEOUT_SECONDS } from "../claude/requests.ts";
import { NEVER_BARE, type Settings } from "../claude/settings.ts";

/** Nobody sees the screen, and each of these would call the model, or take keys, outside a turn. */
export const QUIET_VARIABLES: Readonly<Record<string, string>> = {
  CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1",
  CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: "1",
};
const QUIET_SETTINGS = { promptSuggestionEnabled: false, awaySummaryEnabled: false, editorMode: "normal" };

export interface Links {
  hooks: Endpoint;
  /** The file to which each `SessionStart` is appended. That event reaches no HTTP hook (seen in 2.1.358). */
  startsPath: string;
  /** Whether a skill's inline commands may run. They do not pass the gate. */
  skillShell: boolean;
  servers: ServerTable;
  /** The variables of the sandbox, and the file in which a hook notes the shell that Claude Code was left with. */
  confined: Record<string, string>;
  shellPath: string | undefined;
  /** Where to write the debug log. */
  logPath: string | undefined;
}

/** The arguments that start Claude Code with our hooks, beside the caller's own settings and servers. */
export async function terminalArgs(
  options: DriverOptions<ClaudeTerminalOptions>,
  host: Host,
  settings: Settings,
  links: Links,
): Promise<string[]> {
  const { native } = options;
  const { servers, logPath } = links;
  const ownConfig = Object.keys(servers).length > 0 ? [JSON.stringify({ mcpServers: literalServers(servers) })] : [];
  // Only the last --settings counts, so the caller's and ours are merged.
  const given = settings.withVariables({ ...ownVariables(settings, host), ...links.confined });
  const hooks = { ...obj(given.hooks) };
  for (const [event, hook] of Object.entries(ownHooks(links, options.capped))) {
    hooks[event] = [...[hooks[event] ?? []].flat(), { hooks: [hook] }];
  }
  // Said here, it holds when a settings file changes during the session. Hooks that are off now fail the start.
  const { disablesHooks: disableAllHooks } = settings;
  const merged = {
    ...given,
    ...QUIET_SETTINGS,
    ...(host.sandbox && OWN_SANDBOX_OFF),
    disableAllHooks,
    ...(!links.skillShell && { disableSkillShellExecution: true }),
    hooks,
  };
  const mcpConfigFiles = [...(native.mcpConfigFiles ?? []), ...ownConfig];
  const own = { ...native, settings: merged, mcpConfigFiles };
  const shared = await sessionArgs({ ...options, native: own }, host, undefined);
  return logPath === undefined ? shared : [...shared, `--debug-file=${logPath}`];
}

function ownVariables(settings: Settings, host: Host): Record<string, string> {
  const own = settings.isOn("CLAUDE_CODE_SIMPLE") ? {} : NEVER_BARE;
  if (!settings.isOn("CLAUDE_CODE_RETRY_WATCHDOG")) return own;
  host.events.warn("CLAUDE_CODE_RETRY_WATCHDOG is ignored: in a terminal it would wait out a limit in silence.");
  return { ...own, CLAUDE_CODE_RETRY_WATCHDOG: "0" };
}

function ownHooks(
  { hooks: { url, token }, startsPath, shellPath }: Links,
  capped: boolean,
): Record<string, JsonObject> {
  const hook = { type: "http", url, headers: { Authorization: `Bearer ${token}` }, timeout: GATE_TIMEOUT_SECONDS };
  // Without `onFailure`, a hook that cannot be reached lets the prompt or the call through.
  const guard = { ...hook, onFailure: "block" };
  const noteShell = shellPath ? `printf %s "$CLAUDE_CODE_SHELL" > ${shellWord(shellPath)}; ` : "";
  return {
    SessionStart: { type: "command", command: `${noteShell}{ cat; echo; } >> ${shellWord(startsPath)}` },
    UserPromptSubmit: guard,
    PreToolUse: guard,
    PermissionRequest: hook,
    Elicitation: hook,
    Stop: hook,
    ...(capped && { PostToolBatch: hook, SubagentStop: hook }),
  };
}

/** A config file's values are all expanded, and its headers once more on connecting (seen in 2.1.358). */
function literalServers(servers: ServerTable): JsonObject {
  const each = (values: Readonly<Record<string, string>>, change: (value: string) => string): JsonObject =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, change(value)]));
  const entries = Object.entries(servers).map(([name, server]) => {
    const fields =
      server.type === "stdio"
        ? { command: unexpanded(server.command), args: server.args.map(unexpanded), env: each(server.env, unexpanded) }
        : { url: unexpanded(server.url), headers: each(server.headers, (value) => unexpanded(unexpanded(value))) };
    // Otherwise the model has to search for a tool before it can call it.
    return [name, { type: server.type, ...fields, alwaysLoad: true }];
  });
  return Object.fromEntries(entries);
}
