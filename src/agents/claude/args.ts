import * as z from "zod";
import type { ClaudeOptions } from "../../core/types.ts";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { deniedTools } from "../../driver/tool-table.ts";
import { invalidOptions, say } from "../../support/problems.ts";
import { name, oneOf } from "../../support/schema.ts";
import { TOOLS } from "./tools.ts";

const names = z.array(name);

export const nativeShape: Record<keyof ClaudeOptions, z.ZodType> = {
  permissionMode: oneOf(["default", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"]),
  allowedTools: names,
  mcpConfigFiles: names,
  strictMcpConfig: z.boolean(),
  addDirs: names,
  files: names,
  pluginDirs: names,
  pluginUrls: names,
  betas: names,
  settings: z.union([name, z.record(z.string(), z.unknown())]),
  settingSources: z.array(oneOf(["user", "project", "local"])),
  name,
  fromPr: z.union([name, z.number().int().positive()]),
  fallbackModel: name,
  claudewheelBinary: name,
  maxTurns: z.number().int().positive(),
};

/** List flags swallow the words after them, and a value may begin with a dash, so each value is joined to its flag. */
function flag(name: string, values: string | number | readonly string[] | undefined): string[] {
  return [values ?? []].flat().map((value) => `--${name}=${value}`);
}

/** The arguments that every way of running Claude Code shares. `newId` names the session unless it keeps an old id. */
export async function sessionArgs(
  options: DriverOptions<ClaudeOptions>,
  host: Host,
  newId: string | undefined,
): Promise<string[]> {
  const { native, history, effort, thinking, systemPrompt, appendSystemPrompt } = options;
  const { policy } = host;
  if (native.fromPr !== undefined && history !== undefined) {
    throw invalidOptions(say`native.fromPr chooses the session itself. Leave out {resume} and {continueLast}.`);
  }
  if (!options.trustProject && native.settingSources?.some((source) => source !== "user")) {
    const message = say`native.settingSources would load the settings of an untrusted checkout. List only "user", or set {trustProject}.`;
    throw invalidOptions(message);
  }
  if (effort === "minimal") host.events.warn('Claude Code has no effort "minimal", and uses "low".');

  // Long values do not fit in an argument, and inline JSON may hold secrets.
  const file = async (name: string, text: string | undefined): Promise<string | undefined> =>
    text === undefined ? undefined : host.process.privateFile(name, text);
  const pathOrJson = async (name: string, value: string): Promise<string> =>
    value.trimStart().startsWith("{") ? host.process.privateFile(name, value) : value;
  const settings = typeof native.settings === "object" ? JSON.stringify(native.settings) : native.settings;
  const mcpConfigs = await Promise.all(
    (native.mcpConfigFiles ?? []).map((one, index) => pathOrJson(`mcp-${index}.json`, one)),
  );
  const changesPrompt = systemPrompt !== undefined || appendSystemPrompt !== undefined;

  return [
    ...flag("permission-mode", native.permissionMode ?? (policy.mode === "native" ? undefined : "default")),
    ...flag("disallowedTools", [...deniedTools(TOOLS, policy), ...policy.deniedMcpTools]),
    ...flag("setting-sources", native.settingSources?.join(",") ?? (options.trustProject ? undefined : "user")),
    ...flag("session-id", newId),
    ...(history === undefined ? [] : history.id === undefined ? ["--continue"] : flag("resume", history.id)),
    ...(history?.fork ? ["--fork-session"] : []),
    ...flag("resume-session-at", history?.cut),
    ...flag("model", options.model),
    ...flag("effort", effort === "minimal" ? "low" : effort),
    ...(thinking === undefined
      ? []
      : thinking
        ? ["--thinking=adaptive", "--thinking-display=summarized"]
        : ["--thinking=disabled"]),
    ...flag("system-prompt-file", await file("system-prompt.txt", systemPrompt)),
    ...flag("append-system-prompt-file", await file("append-system-prompt.txt", appendSystemPrompt)),
    // A resumed session otherwise keeps the prompt that it began with (seen in 2.1.358).
    ...flag("system-prompt-snapshot", changesPrompt && (history || native.fromPr) ? "off" : undefined),
    ...flag("allowedTools", native.allowedTools),
    ...flag("mcp-config", mcpConfigs),
    ...(native.strictMcpConfig ? ["--strict-mcp-config"] : []),
    // Claude Code loads skills and plugins from such a folder. The gate needs no flag to let a call in.
    ...flag("add-dir", [...(options.trustProject ? options.addDirs : []), ...(native.addDirs ?? [])]),
    ...flag("file", native.files),
    ...flag("plugin-dir", native.pluginDirs),
    ...flag("plugin-url", native.pluginUrls),
    ...flag("betas", native.betas),
    ...flag("settings", settings && (await pathOrJson("settings.json", settings))),
    ...flag("name", native.name),
    ...flag("from-pr", native.fromPr),
    ...flag("fallback-model", native.fallbackModel),
    ...flag("max-turns", native.maxTurns),
  ];
}
