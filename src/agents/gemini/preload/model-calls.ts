import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Generator } from "./core.ts";

/**
 * Calls outside the conversation, such as routing, compression and web search, are in no frame and no chat file (seen
 * in 0.72.0). They alone are not streamed. Each is written to `path` in the shape of a chat file's record.
 */
export function recordSideCalls(generator: Generator, path: string): void {
  const { generateContent } = generator;
  generator.generateContent = async function (this: Generator, request, ...rest) {
    const reply = await generateContent.call(this, request, ...rest);
    const { promptTokenCount, candidatesTokenCount, cachedContentTokenCount, thoughtsTokenCount } =
      reply.usageMetadata ?? {};
    const tokens = {
      input: promptTokenCount,
      output: candidatesTokenCount,
      cached: cachedContentTokenCount,
      thoughts: thoughtsTokenCount,
    };
    appendFileSync(path, `${JSON.stringify({ id: randomUUID(), model: request.model, tokens })}\n`);
    return reply;
  };
}

/**
 * The first message offers the model the project's temporary folder (seen in 0.72.0). That holds every session's chat
 * file, from which the gate reads a call's arguments. So the model is sent to this session's own folder inside it.
 */
export function narrowTemporaryFolder(generator: Generator): void {
  const { generateContentStream } = generator;
  generator.generateContentStream = function (this: Generator, request, ...rest) {
    const shared = this.config.storage.getProjectTempDir();
    const own = join(shared, this.config.getSessionId());
    const offer = (folder: string): string => `temporary directory is: ${folder}\n`;
    const [first, ...others] = request.contents;
    if (!first?.parts?.[0]?.text?.includes(offer(shared))) return generateContentStream.call(this, request, ...rest);
    mkdirSync(own, { recursive: true });
    const text = first.parts[0].text.replace(offer(shared), () => offer(own));
    const contents = [{ ...first, parts: [{ ...first.parts[0], text }, ...first.parts.slice(1)] }, ...others];
    return generateContentStream.call(this, { ...request, contents }, ...rest);
  };
}
