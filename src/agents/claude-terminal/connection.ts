import { readFile } from "node:fs/promises";
import type { ClaudeTerminalOptions } from "../../core/types.ts";
import type { Connection, DriverOptions, Host, Terminal } from "../../driver/contract.ts";
import { shellRefused } from "../../driver/kit/failures.ts";
import { label, obj } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import { serveTools } from "../../tools/over-mcp.ts";
import { Gate } from "../claude/gate/gate.ts";
import { sandboxVariables } from "../claude/gate/sandbox.ts";
import { isReply } from "../claude/past/records.ts";
import { planVariables, Todos } from "../claude/progress/todos.ts";
import { memoryVariables, Settings } from "../claude/settings.ts";
import { messageUsage } from "../claude/usage.ts";
import { HookServer } from "./hooks.ts";
import { assertTypable } from "./input-box.ts";
import { QUIET_VARIABLES, terminalArgs } from "./launch.ts";
import { memoryFolder } from "./memory.ts";
import { isUnreached } from "./records.ts";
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
  const startsPath = await host.process.privateFile("starts.jsonl", "");
  const settings = new Settings(options, host);
  const gate = new Gate(options, host);
  const todos: Todos = new Todos(options, host, () => ({
    id: info.sessionId,
    transcriptPath: watch.transcripts?.path,
  }));
  const watch = new Watch(startsPath, host, (event) => {
    gate.see(event);
    todos.see(event);
  });
  const { info } = watch;
  const turns = new Turns(host, watch, terminal, args.slice(0, -1).includes("--"));
  const server = new HookServer(host, gate, watch, turns, options.capped);
  const hooks = await host.process.serve((request) => server.handle(request));
  watch.onRecord = (record) => {
    if (isReply(record)) {
      const { inputTokens = 0, outputTokens = 0 } = messageUsage(obj(obj(record.message).usage));
      usedTokens = inputTokens + outputTokens;
      info.model ??= label(obj(record.message).model);
    }
    if (isUnreached(record, hooks.url)) gate.lose("could not ask about the prompt", label(record.content));
    return turns.record(record);
  };

  const skillShell = host.policy.allowsAll("bash");
  const servers = { ...options.mcpServers, ...(await serveTools(options.tools, host)) };
  const logPath = Object.keys(servers).length > 0 ? await host.process.privateFile("debug.log", "") : undefined;
  const confined = sandboxVariables(host);
  const shellPath = host.sandbox && (await host.process.privateFile("shell.txt", ""));
  launched = await host.process.launchInTerminal({
    args: await terminalArgs(options, host, settings, {
      hooks,
      startsPath,
      skillShell,
      servers,
      logPath,
      confined,
      shellPath,
    }),
    env: { ...QUIET_VARIABLES, ...memoryVariables(options, host), ...planVariables(options), ...confined },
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
  if (shellPath && (await readFile(shellPath, "utf8")) !== host.sandbox?.shell) throw shellRefused("Claude Code");
  const states = logPath === undefined ? undefined : await awaitServers(Object.keys(servers), logPath, watch);
  info.model ??= options.model;
  if (watch.transcripts) gate.places.add(memoryFolder(watch.transcripts.path, settings, options), "memory");
  host.events.emit({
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
      if (prompt.expand) gate.command(prompt.text);
      return turns.run(prompt);
    },
    interrupt: async () => turns.interrupt(),
    async control() {
      throw unsupported('A terminal has no protocol for requests. Use the agent "claude".');
    },
    async setMode() {
      if (!skillShell || host.policy.allowsAll("bash")) return;
      throw unsupported(
        "That mode cannot be enforced: skills' inline commands were allowed at launch. Resume the session with it.",
      );
    },
    contextUsage: async () => ({ usedTokens, maxTokens: server.contextTokens }),
  };
}
