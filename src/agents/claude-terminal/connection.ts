import type { Connection, DriverOptions } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import type { Host, Terminal } from "../../driver/host.ts";
import { label, obj } from "../../support/json.ts";
import { serveTools } from "../../tools/over-mcp.ts";
import { messageUsage } from "../claude/usage.ts";
import { HookServer } from "./hooks.ts";
import { assertTypable } from "./input-box.ts";
import { QUIET_VARIABLES, terminalArgs } from "./launch.ts";
import type { ClaudeTerminalOptions } from "./options.ts";
import { isReply } from "./records.ts";
import { startScreen, unknownScreen } from "./screens.ts";
import { awaitServers } from "./server-log.ts";
import { Turns } from "./turns.ts";
import { Watch } from "./watch.ts";

/** How long a screen must stand still to count as the end of a start: one that reins knows, and any other. */
const STILL_MS = { known: 500, other: 10_000 };
const CREDENTIALS = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"];

export async function connect(options: DriverOptions<ClaudeTerminalOptions>, host: Host): Promise<Connection> {
  const { args, native, env } = options;
  let launched: Terminal | undefined;
  let shownAt = Number.POSITIVE_INFINITY;
  let usedTokens: number | undefined;
  const terminal: Terminal = { type: (keys) => launched?.type(keys), text: () => launched?.text() ?? "" };
  const startsPath = await host.privateFile("starts.jsonl", "");
  const watch = new Watch(startsPath, host);
  const { info } = watch;
  const turns = new Turns(host, watch, terminal, args.slice(0, -1).includes("--"));
  const server = new HookServer(host, watch, turns, options.capped);
  watch.onRecord = (record) => {
    if (isReply(record)) {
      const { inputTokens = 0, outputTokens = 0 } = messageUsage(obj(obj(record.message).usage));
      usedTokens = inputTokens + outputTokens;
      info.model ??= label(obj(record.message).model);
    }
    return turns.record(record);
  };

  const skillShell = host.policy.allowsAll("bash");
  const hooks = await host.serve((request) => server.handle(request));
  const servers = { ...options.mcpServers, ...(await serveTools(options.tools, host)) };
  const logPath = Object.keys(servers).length > 0 ? await host.privateFile("debug.log", "") : undefined;
  launched = await host.launchInTerminal({
    args: await terminalArgs(options, host, { hooks, startsPath, skillShell, servers, logPath }),
    env: QUIET_VARIABLES,
    onOutput(bytes) {
      shownAt = performance.now();
      native.onOutput?.(bytes);
    },
  });
  // SessionStart proves that our hooks run. The others block a prompt or a call if they cannot reach us.
  await watch.until(() => {
    if (watch.transcripts !== undefined && turns.isReady) return true;
    const stillMs = performance.now() - shownAt;
    const known = stillMs > STILL_MS.known && watch.status !== "busy" ? startScreen(terminal.text()) : undefined;
    if (known !== undefined || stillMs > STILL_MS.other) throw known ?? unknownScreen(terminal.text());
    return false;
  });
  const states = logPath === undefined ? undefined : await awaitServers(Object.keys(servers), logPath, watch);
  info.model ??= options.model;
  host.emit({
    type: "session_started",
    ...info,
    mcpServers: Object.keys(options.mcpServers).map((name) => ({ name, status: states?.get(name) ?? "pending" })),
    credentialSource: CREDENTIALS.find((name) => env[name]),
  });

  return {
    info,
    get transcriptPath() {
      return watch.transcripts?.path;
    },
    ready: () => turns.ready(),
    async prompt(prompt) {
      if (!turns.holdsPrompt || !prompt.expand) assertTypable(prompt, options);
      return turns.run(prompt);
    },
    interrupt: async () => turns.interrupt(),
    async control() {
      throw new ReinsError("unsupported", 'A terminal has no protocol for requests. Use the agent "claude".');
    },
    async setMode() {
      if (!skillShell || host.policy.allowsAll("bash")) return;
      throw new ReinsError(
        "unsupported",
        "That mode cannot be enforced: skills' inline commands were allowed at launch. Resume the session with it.",
      );
    },
    contextUsage: async () => ({ usedTokens, maxTokens: server.contextTokens }),
  };
}
