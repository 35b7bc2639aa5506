import type { AgentName, ReadSessionOptions, Transcript } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { readPast } from "../../history/past.ts";
import { maskedError } from "./masking.ts";
import { storeFor } from "./options.ts";

/** One stored session as a transcript, with its secrets masked. */
export async function readStored(
  driver: Driver,
  sessionId: string,
  options: ReadSessionOptions & { agent: AgentName },
): Promise<Transcript> {
  const { store, secrets } = storeFor(driver, options);
  const { cwd, turns, earlier } = await readPast(driver, store, sessionId).catch((error) => {
    throw maskedError(error, secrets);
  });
  const handedOver = earlier.length > 0 && { earlier };
  return secrets.maskOwn({ formatVersion: 1, agent: options.agent, sessionId, cwd, turns, ...handedOver });
}
