import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ScriptCalls } from "../../core/script.ts";
import type { DriverOptions, FileChange, Host } from "../../driver/contract.ts";
import { unifiedDiff } from "../../driver/kit/diff.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { absolutePath, type NativeCall, type ToolTable } from "../../driver/tool-table.ts";
import { runProgram } from "../../process/run.ts";
import { str, strings, textOf } from "../../support/json.ts";

export const TOOLS: ToolTable = {
  bash: { tool: "bash", command: "command" },
  write: { tool: "edit", path: "path", content: "content" },
  edit: { tool: "edit", path: "path", oldText: "oldText", newText: "newText" },
  read: { tool: "read", path: "path" },
  web_fetch: { tool: "web_fetch", url: "url" },
  web_search: { tool: "web_search", query: "query" },
  subagent: { tool: "subagent", harmless: true },
  question: { tool: "question", harmless: true },
  plan: { harmless: true },
};

export type FakeCall = Pick<NativeCall, "nativeTool" | "nativeInput">;

interface Outcome {
  output: string;
  isError?: boolean | undefined;
  exitCode?: number | undefined;
  changes?: FileChange[];
}

export function callsIn({ read, write, edit, shell, subagent, question, plan, tool }: ScriptCalls): FakeCall[] {
  const inputs = {
    read: read && { path: read },
    write,
    edit,
    bash: shell && { command: shell },
    subagent: subagent && { prompt: subagent.prompt },
    question,
    plan: plan && { items: plan },
  };
  const named = tool ? [[tool.name, tool.input ?? {}] as const] : [];
  return [...Object.entries(inputs), ...named].flatMap(([nativeTool, input]) =>
    input ? { nativeTool, nativeInput: structuredClone(input) } : [],
  );
}

/** Really does what a call asks. What it throws is the call's error. */
export async function runCall(
  { callId, parentCallId, nativeTool, nativeInput: input }: NativeCall,
  options: DriverOptions,
  host: Host,
  signal: AbortSignal,
): Promise<Outcome> {
  const text = (key: string): string => str(input[key]) ?? "";
  const path = absolutePath(text("path"), options);
  const write = (change: (before: string) => string): Outcome => {
    const before = existsSync(path) ? readFileSync(path, "utf8") : undefined;
    const after = change(before ?? "");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, after);
    const diff = unifiedDiff(path, before ?? "", after);
    return { output: "", changes: [{ path, change: before === undefined ? "created" : "edited", diff }] };
  };
  switch (nativeTool) {
    case "read":
      return { output: readFileSync(path, "utf8") };
    case "write":
      return write(() => text("content"));
    case "edit":
      return write((before) => {
        if (!before.includes(text("oldText"))) throw new Error(`${path} does not hold the text to replace.`);
        return before.replace(text("oldText"), () => text("newText"));
      });
    case "bash": {
      const { output, exitCode } = await runProgram([host.sandbox?.shell ?? "/bin/sh", "-c", text("command")], {
        ...options,
        signal,
        onOutput: (more) => host.events.emit({ type: "tool_output", callId, text: more }),
      });
      return { output, isError: exitCode !== 0, exitCode };
    }
    case "plan":
      host.events.emit({ type: "plan", items: planItems(input.items, "text"), parentCallId });
      return { output: "" };
    case "question": {
      const choices = strings(input.options).map((label) => ({ label }));
      const answers = await host.user.ask([{ question: text("question"), options: choices, multiple: false }], signal);
      return { output: answers?.[0]?.join(", ") ?? "The user did not answer." };
    }
  }
  const own = options.tools.find(({ name, server }) => [name, `mcp__${server}__${name}`].includes(nativeTool));
  if (own === undefined) throw new Error(`The fake agent cannot run ${nativeTool}. Give the step a "result".`);
  const { content, isError } = await host.calls.callTool(own.name, input, signal, callId);
  return { output: textOf(content), isError };
}
