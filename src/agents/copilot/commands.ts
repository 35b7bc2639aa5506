import type { Emit } from "../../driver/contract.ts";
import { type JsonObject, objects, str, strings } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import type { SessionRequest } from "./turns.ts";

/** Runs the `/command` that a prompt begins with, if any. Returns the message that is left for the model. */
export async function expandPrompt(
  prompt: string,
  request: SessionRequest,
  emit: Emit,
): Promise<JsonObject | undefined> {
  const [, name, input = ""] = /^\/(\S+)\s*(.*)$/s.exec(prompt) ?? [];
  if (name === undefined) return { prompt };
  await request("session.skills.ensureLoaded");
  const { commands } = await request("session.commands.list");
  if (!objects(commands).some((one) => one.name === name || strings(one.aliases).includes(name))) return { prompt };
  const outcome = await request("session.commands.invoke", { name, input });
  if (outcome.kind === "agent-prompt") return { prompt: outcome.prompt, displayPrompt: outcome.displayPrompt };
  if (outcome.kind !== "text" && outcome.kind !== "completed") {
    throw unsupported(`/${name} needs Copilot CLI's terminal interface. Run it there.`);
  }
  const text = str(outcome.text ?? outcome.message);
  if (text) emit({ type: "text", text, messageId: `command-${name}` });
  return undefined;
}
