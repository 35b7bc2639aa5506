import type {
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
  LanguageModelV4StreamResult,
} from "@ai-sdk/provider";
import type { SessionOptions, TurnEvent, TurnResult } from "../index.ts";
import { Blocks } from "./blocks.ts";
import { begin, failureOf, type RunningCall } from "./call.ts";
import { endingOf, responseOf, toolPart } from "./parts.ts";

type Part = LanguageModelV4StreamPart;

function partsOf(event: TurnEvent, blocks: Blocks, { isChecked, toolName }: RunningCall): Iterable<Part> {
  if (event.type === "tool_call" || event.type === "tool_result") return [toolPart(event, toolName(event.tool))];
  if (event.parentCallId !== undefined) return [];
  switch (event.type) {
    case "text_delta":
      return isChecked ? [] : blocks.add("text", event.messageId, event.text);
    case "text":
      return isChecked ? [] : blocks.complete("text", event.messageId, event.text);
    case "thinking_delta":
      return blocks.add("reasoning", event.messageId, event.text);
    case "thinking":
      return blocks.complete("reasoning", event.messageId, event.text);
    case "discarded":
      return blocks.discard(event.messageId);
    default:
      return [];
  }
}

async function* allParts(
  running: RunningCall,
  events: AsyncIterable<TurnEvent>,
  call: LanguageModelV4CallOptions,
): AsyncGenerator<Part> {
  const { turn, warnings, close } = running;
  const blocks = new Blocks(turn.id);
  let [hasStarted, hasCalledTool] = [false, false];
  let result: TurnResult | undefined;
  try {
    for await (const event of events) {
      // Only the first part takes warnings, so it waits for those that come before the prompt.
      if (!hasStarted && event.type === "warning") warnings.push({ type: "other", message: event.message });
      if (!hasStarted && event.type !== "user_message" && event.type !== "result") continue;
      if (!hasStarted) yield { type: "stream-start", warnings };
      hasStarted = true;
      hasCalledTool ||= event.type === "tool_call";
      if (event.type === "result") result = event.result;
      if (call.includeRawChunks) yield { type: "raw", rawValue: event };
      yield* partsOf(event, blocks, running);
    }
    await close();
  } catch (error) {
    await close().catch(() => {});
    // `streamRetries` repeats a call after any error part, retryable or not. It never repeats a stream that throws.
    if (hasCalledTool || call.abortSignal?.aborted) throw failureOf(call, error);
    yield { type: "error", error };
  }
  if (result === undefined) return;
  if (result.output !== undefined) yield* blocks.complete("text", "output", JSON.stringify(result.output));
  yield { type: "response-metadata", ...responseOf(result) };
  yield { type: "finish", ...endingOf(result) };
}

export async function stream(
  options: SessionOptions,
  call: LanguageModelV4CallOptions,
): Promise<LanguageModelV4StreamResult> {
  const running = await begin(options, call);
  // A turn holds the agent back for a slow reader only once that reader has attached.
  const events = running.turn[Symbol.asyncIterator]();
  const parts = allParts(running, { [Symbol.asyncIterator]: () => events }, call);
  return {
    stream: new ReadableStream<Part>(
      {
        async pull(controller) {
          const { done, value } = await parts.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
        cancel: () => running.close(),
      },
      { highWaterMark: 0 },
    ),
  };
}
