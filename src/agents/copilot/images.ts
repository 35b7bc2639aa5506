import type { DriverOptions } from "../../driver/contract.ts";
import { imagesUnseen } from "../../driver/kit/failures.ts";
import type { Image } from "../../support/image.ts";
import { type JsonObject, obj, objects } from "../../support/json.ts";
import type { SessionRequest } from "./turns.ts";

/**
 * What to say of the model at a provider of the user's own. Copilot drops a tool's images in silence unless it is told
 * that the model sees them (seen in 1.0.102). A session with no tools of the caller's is left as Copilot has it.
 */
export function visionFor({ tools, mcpServers }: DriverOptions): JsonObject | undefined {
  return tools.length + Object.keys(mcpServers).length > 0 ? { supports: { vision: true } } : undefined;
}

/** A prompt's images as attachments. Only an account's models are listed: a provider of the user's own gets any image. */
export async function attachmentsFor(
  images: readonly Image[],
  model: string | undefined,
  request: SessionRequest,
): Promise<JsonObject[]> {
  if (images.length === 0) return [];
  const { list } = await request("session.model.list").catch((): JsonObject => ({}));
  const { capabilities } = objects(list).find(({ id }) => id === model) ?? {};
  if (obj(obj(capabilities).supports).vision === false) throw imagesUnseen(model);
  return images.map(({ mimeType, data }) => ({ type: "blob", mimeType, data }));
}
