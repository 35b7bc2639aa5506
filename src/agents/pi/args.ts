import extension from "#embedded/pi-extension";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { providerError, sessionNotFound } from "../../driver/kit/failures.ts";
import { deniedTools, type Places } from "../../driver/tool-table.ts";
import { mcpSpelling, TOOLS } from "./tools.ts";
import { usersSessionFolder } from "./user-files.ts";

export async function toArgs(options: DriverOptions, host: Host, places: Places): Promise<string[]> {
  const { model, systemPrompt, appendSystemPrompt } = options;
  if (model?.startsWith("-")) throw providerError({ code: "model_not_found", message: `Pi has no model "${model}"` });
  const extensionPath = await host.process.privateFile("extension.js", extension);
  const args = ["--mode", "rpc", "--extension", extensionPath, ...historyArgs(options)];
  const add = (flag: string, value: string | undefined): void => void (value && args.push(flag, value));
  add("--model", model);
  add("--thinking", options.thinking === false ? "off" : options.effort);
  const excluded = [...deniedTools(TOOLS, host.policy), ...host.policy.deniedMcpTools.map(mcpSpelling)];
  add("--exclude-tools", excluded.join(","));
  // Text that names a file would be replaced by the file's, and an empty prompt by the default one.
  if (systemPrompt !== undefined)
    add("--system-prompt", await host.process.privateFile("system.md", systemPrompt || " "));
  if (appendSystemPrompt)
    add("--append-system-prompt", await host.process.privateFile("append.md", appendSystemPrompt));
  // Even an untrusted checkout's settings choose where the session is written (seen in 1.10.0).
  if (!options.trustProject) args.push("--no-approve", "--session-dir", usersSessionFolder(options, places));
  return args;
}

function historyArgs({ history, cwd }: DriverOptions): string[] {
  if (history === undefined) return [];
  const { id, fork, cut } = history;
  if (id === undefined) return ["--continue"];
  // Pi takes anything like a path for a file, and starts a new session when that is missing.
  if (!/^\w[\w.-]*$/.test(id) || id.endsWith(".jsonl")) throw sessionNotFound(id, cwd);
  return [fork && cut === undefined ? "--fork" : "--session", id];
}
