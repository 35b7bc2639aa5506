import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { unifiedDiff } from "../../driver/kit/diff.ts";
import type { DriverOptions } from "../../driver/driver.ts";
import type { FileChange, Host } from "../../driver/host.ts";
import { str, strings, textOf } from "../../support/json.ts";
import { absolutePath, type NativeCall, type ToolTable } from "../../driver/tool-table.ts";
import { runProgram } from "../../process/run.ts";
import type { ScriptCalls } from "../../script/steps.ts";

export const TOOLS: ToolTable = {
  bash: { tool: "bash", command: "command" },
  write: { tool: "edit", path: "path", content: "content" },
  edit: { tool: "edit", path: "path", oldText: "oldText", newText: "newText" },
  read: { tool: "read", path: "path" },
  web_fetch: { tool: "web_fetch", url: "url" },
  web_search: { tool: "web_search", query: "query" },
  subagent: { tool: "subagent", harmless: true },
  question: { tool: "question", harmless: true },
};

export type FakeCall = Pick<NativeCall, "nativeTool" | "nativeInput">;

interface Outcome {
  output: string;
  isError?: boolean | undefined;
  changes?: FileChange[];
}

export function callsIn({ read, write, edit, shell, subagent, question, tool }: ScriptCalls): FakeCall[] {
  const inputs = {
    read: read && { path: read },
    write,
    edit,
    bash: shell && { command: shell },
    subagent: subagent && { prompt: subagent.prompt },
    question,
  };
  const named = tool ? [[tool.name, tool.input ?? {}] as const] : [];
  return [...Object.entries(inputs), ...named].flatMap(([nativeTool, input]) =>
    input ? { nativeTool, nativeInput: structuredClone(input) } : [],
  );
}

/** Really does what a call asks. What it throws is the call's error. */
export async function runCall(
  { nativeTool, nativeInput: input }: FakeCall,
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
      const { output, exitCode } = await runProgram(["/bin/sh", "-c", text("command")], { ...options, signal });
      return { output, isError: exitCode !== 0 };
    }
    case "question": {
      const choices = strings(input.options).map((label) => ({ label }));
      const answers = await host.askUser([{ question: text("question"), options: choices, multiple: false }], signal);
      return { output: answers?.[0]?.join(", ") ?? "The user did not answer." };
    }
  }
  const own = options.tools.find(({ name, server }) => [name, `mcp__${server}__${name}`].includes(nativeTool));
  if (own === undefined) throw new Error(`The fake agent cannot run ${nativeTool}. Give the step a "result".`);
  const { content, isError } = await host.callTool(own.name, input, signal);
  return { output: textOf(content), isError };
}
