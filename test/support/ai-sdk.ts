// The SDK asks for Node 22, so it is installed with the agents.
export * from "../agents/node_modules/ai/dist/index.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

/** Reads a stream to its end. `thrown` is what the stream itself threw. */
export async function drained(result, onPart = (_part) => {}) {
  const parts = [];
  let thrown;
  try {
    for await (const part of result.fullStream) {
      parts.push(part);
      await onPart(part);
    }
  } catch (error) {
    thrown = error;
  }
  const of = (type) => parts.filter((part) => part.type === type);
  const text = of("text-delta")
    .map((part) => part.text)
    .join("");
  return { parts, of, text, thrown };
}
