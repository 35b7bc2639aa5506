import type {
  LanguageModelV4CallOptions,
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
} from "@ai-sdk/provider";
import type { SessionOptions } from "../index.ts";
import { begin, failureOf, type RunningCall } from "./call.ts";
import { endingOf, PARAGRAPH, responseOf, toolPart } from "./parts.ts";

async function contentOf({ turn, isChecked, toolName }: RunningCall): Promise<LanguageModelV4Content[]> {
  let content: LanguageModelV4Content[] = [];
  for await (const event of turn) {
    if (event.type === "tool_call" || event.type === "tool_result") content.push(toolPart(event, toolName(event.tool)));
    else if (event.parentCallId !== undefined) continue;
    else if (event.type === "discarded")
      content = content.filter((part) => part.providerMetadata?.reins?.messageId !== event.messageId);
    else if (event.type === "thinking" || (event.type === "text" && !isChecked)) {
      const { type, text, messageId } = event;
      content.push({ type: type === "text" ? type : "reasoning", text, providerMetadata: { reins: { messageId } } });
    }
  }
  for (const part of content.filter((one) => one.type === "text").slice(1)) part.text = PARAGRAPH + part.text;
  return content;
}

/** Its errors are never the SDK's `APICallError`, the one kind that the SDK retries here. */
export async function generate(
  options: SessionOptions,
  call: LanguageModelV4CallOptions,
): Promise<LanguageModelV4GenerateResult> {
  const running = await begin(options, call);
  const content = await contentOf(running).catch(async (error: unknown) => {
    await running.close().catch(() => {});
    throw failureOf(call, error);
  });
  const result = await running.turn.result;
  await running.close();
  if (result.output !== undefined) content.push({ type: "text", text: JSON.stringify(result.output) });
  const warnings = [...running.warnings, ...result.warnings.map((message) => ({ type: "other" as const, message }))];
  return { content, ...endingOf(result), response: responseOf(result), warnings };
}
