import type {
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4Prompt,
  LanguageModelV4ToolResultOutput,
} from "@ai-sdk/provider";
import type { AgentEvent, ImagePart, TextPart } from "../index.ts";
import { isObject, str } from "../support/json.ts";
import { invalidOptions, unsupported } from "../support/problems.ts";
import { DISCARDED } from "./parts.ts";

type Spoken = Exclude<LanguageModelV4Message, { role: "system" }>;
type Part = Spoken["content"][number];

const TEXT_TYPES = /^(text(\/|$)|application\/(.+\+)?(json|xml|yaml)(;|$))/;

/** The SDK's messages, divided as a session takes them. */
export interface Messages {
  system: string[];
  /** The user's messages since the last answer. */
  prompt: (TextPart | ImagePart)[];
  /** All before those. */
  earlier: Spoken[];
}

export function divide(messages: LanguageModelV4Prompt): Messages {
  const spoken = messages.filter((message) => message.role !== "system");
  const from = spoken.findLastIndex(({ role }) => role !== "user") + 1;
  if (from === spoken.length)
    throw invalidOptions("The last message must be the user's. An agent cannot continue an answer that was begun.");
  return {
    system: messages.flatMap((message) => (message.role === "system" ? message.content : [])),
    prompt: spoken.slice(from).flatMap((message) => (message.role === "user" ? message.content.map(promptPart) : [])),
    earlier: spoken.slice(0, from),
  };
}

function promptPart(part: TextPart | LanguageModelV4FilePart): TextPart | ImagePart {
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.data.type === "data" && part.mediaType.startsWith("image")) return { type: "image", data: part.data.data };
  const text = textOfFile(part);
  if (text !== undefined) return { type: "text", text };
  throw unsupported(
    `A prompt takes the content of images and text files, and not ${describe(part)}. Save the file in the agent's folder, and name its path.`,
  );
}

function describe({ filename, mediaType }: Pick<LanguageModelV4FilePart, "filename" | "mediaType">): string {
  return filename === undefined ? `a file of type ${mediaType}` : `${filename} (${mediaType})`;
}

function textOfFile({ data, mediaType, filename }: LanguageModelV4FilePart): string | undefined {
  const heading = filename === undefined ? "" : `${filename}:\n`;
  if (data.type === "text") return heading + data.text;
  if (data.type !== "data" || !TEXT_TYPES.test(mediaType)) return undefined;
  return (
    heading + new TextDecoder().decode(typeof data.data === "string" ? Buffer.from(data.data, "base64") : data.data)
  );
}

/** Earlier messages as events for `history`. That is text alone, so `onLeftOut` is told of each other file. */
export function historyOf(earlier: readonly Spoken[], onLeftOut: (file: string) => void): AgentEvent[] {
  const fileText = (file: LanguageModelV4FilePart): string => {
    const text = textOfFile(file);
    if (text === undefined) onLeftOut(describe(file));
    return text ?? `[Left out: ${describe(file)}]`;
  };

  function outputText(output: LanguageModelV4ToolResultOutput): string {
    if (output.type === "execution-denied") return output.reason ?? "The call was denied.";
    if (output.type !== "content")
      return typeof output.value === "string" ? output.value : JSON.stringify(output.value);
    return output.value
      .flatMap((one) => (one.type === "custom" ? [] : one.type === "text" ? one.text : fileText(one)))
      .join("\n");
  }

  function eventOf(part: Part, role: Spoken["role"]): AgentEvent | [] {
    // The SDK gives a part's `providerMetadata` back as its `providerOptions`.
    const ours = part.providerOptions?.reins;
    const [messageId, parentCallId] = [str(ours?.messageId) ?? "", str(ours?.parentCallId)];
    switch (part.type) {
      case "text":
      case "file": {
        const text = part.type === "text" ? part.text : fileText(part);
        return role === "user" ? { type: "user_message", text } : { type: "text", text: text.trim(), messageId };
      }
      case "custom":
        return part.kind === DISCARDED ? { type: "discarded", messageId } : [];
      case "tool-call":
      case "tool-result": {
        const call = {
          callId: part.toolCallId,
          tool: str(ours?.tool) ?? part.toolName,
          nativeTool: part.toolName,
          parentCallId,
        };
        if (part.type === "tool-call")
          return { type: "tool_call", ...call, input: isObject(part.input) ? part.input : { input: part.input } };
        const isError = /^error|denied$/.test(part.output.type);
        return { type: "tool_result", ...call, output: outputText(part.output), isError };
      }
      default:
        return [];
    }
  }

  return earlier.flatMap(({ role, content }) => content.flatMap((part) => eventOf(part, role)));
}
