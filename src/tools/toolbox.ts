import * as z from "zod";
import type { ImagePart, TextPart, Tool } from "../core/types.ts";
import type { NativeCall, ToolOffer, ToolReply, ToolTable } from "../driver/contract.ts";
import { commonToolNamed } from "../driver/tool-table.ts";
import { isObject, obj } from "../support/json.ts";
import { callback, problemsWith, strictObject } from "../support/schema.ts";
import { type Checker, compileSchema } from "./checker.ts";
import { partsSchema, readParts } from "./parts.ts";

export const DEFAULT_TOOL_SERVER = "reins";

// Providers take 64 characters for `mcp__<server>__<name>`, and some agents respell anything but these.
const LONGEST_NAME = 64;
const word = z
  .string()
  .regex(/^[A-Za-z](?!.*__)[\w-]*$/, 'must begin with a letter, and hold only letters, digits, "-" and single "_".');

const toolSchema = strictObject({
  name: word.refine((name) => commonToolNamed(name) === undefined, "is the name of a built-in tool. Choose another."),
  description: z.string(),
  input: z.unknown(),
  server: word.optional(),
  run: callback,
} satisfies Record<keyof Tool, z.ZodType>);

interface Entry {
  offer: ToolOffer;
  checker: Checker;
  tool: Tool;
}

export function mcpNameOf({ server, name }: Pick<ToolOffer, "server" | "name">): string {
  return `mcp__${server}__${name}`;
}

const plain = (name: string): string => name.replaceAll("-", "_");

export function toolError(text: string): ToolReply {
  return { content: [{ type: "text", text }], isError: true };
}

/** A session's in-process tools. */
export class Toolbox {
  /** What is wrong with the tools. A toolbox with problems must not be used. */
  readonly problems: string[] = [];
  readonly warnings: string[] = [];
  readonly #entries = new Map<string, Entry>();

  constructor(tools: readonly Tool[], builtIn: ToolTable) {
    const taken = new Set(Object.keys(builtIn).map((name) => name.toLowerCase()));
    for (const [index, tool] of tools.entries()) {
      const entry = this.#compile(tool, index);
      if (entry === undefined) continue;
      const { name, server } = entry.offer;
      if (taken.has(name.toLowerCase())) entry.offer.directName = `${server}_${name}`;
      this.#entries.set(name, entry);
    }
  }

  get offers(): ToolOffer[] {
    return [...this.#entries.values()].map(({ offer }) => offer);
  }

  /** The tool that a call is for. `direct` says that the agent may know it by its direct name. */
  find({ tool, nativeTool }: NativeCall, direct: boolean): ToolOffer | undefined {
    const name = plain(tool ?? nativeTool);
    return this.offers.find((one) => name === plain(mcpNameOf(one)) || (direct && name === plain(one.directName)));
  }

  /** Checks the arguments, and runs the tool. Rejects with what the tool throws. */
  async run(name: string, input: unknown, signal: AbortSignal, callId?: string): Promise<ToolReply> {
    const entry = this.#entries.get(name);
    if (entry === undefined) return toolError(`There is no tool "${name}" in this session.`);
    const checked = await entry.checker.check(input ?? {});
    if ("problems" in checked) return toolError(`The arguments are not valid. ${checked.problems.join("; ")}`);
    signal.throwIfAborted();
    return { content: contentOf(await entry.tool.run(checked.value as never, { signal, callId })), isError: false };
  }

  #compile(tool: Tool, index: number): Entry | undefined {
    const at = `tools[${index}]`;
    const problems = problemsWith(toolSchema, tool, ["tools", index]);
    const checker = isObject(tool as unknown) ? compileSchema(tool.input) : undefined;
    if (typeof checker === "string") problems.push(`${at}.input: ${checker}`);
    this.problems.push(...problems);
    if (problems.length > 0 || typeof checker !== "object") return undefined;

    this.warnings.push(...(checker.warnings ?? []).map((warning) => `${at}.input ${warning}`));
    const { name, description, server = DEFAULT_TOOL_SERVER } = tool;
    const inputSchema = { type: "object", properties: {}, ...checker.jsonSchema };
    const problem = [
      inputSchema.type !== "object" && `${at}.input: must describe an object, whose keys are the tool's arguments.`,
      this.offers.some((one) => plain(one.name) === plain(name)) && `${at}.name: "${name}" is given twice.`,
      mcpNameOf({ server, name }).length > LONGEST_NAME &&
        `${at}.name: is too long. "${mcpNameOf({ server, name })}" must fit in ${LONGEST_NAME} characters.`,
    ].find(Boolean);
    if (problem) return void this.problems.push(problem);
    return { offer: { name, server, directName: name, description, inputSchema }, checker, tool };
  }
}

function contentOf(value: unknown): ToolReply["content"] {
  const parts = obj(value).type === "image" ? [value] : value;
  if (Array.isArray(parts) && parts.length > 0 && partsSchema.safeParse(parts).success) {
    return readParts(parts as (TextPart | ImagePart)[]);
  }
  // Some providers refuse an empty result.
  return [{ type: "text", text: (typeof value === "string" ? value : JSON.stringify(value)) || "Done." }];
}
