import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Host, Prompt } from "../../driver/contract.ts";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import { type JsonObject, objects, str } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import type { Client } from "./client.ts";
import { imagePart } from "./gate/session-tools.ts";
import type { Model } from "./models.ts";

const COMMAND = /^\/(\S+)\s*(.*)$/s;
const MENTION = /(?<=^|\s)@(\S*[^\s.,;:!?)])/g;
const SHELL_SNIPPET = /!`/;

/** A prompt as one of OpenCode's two routes takes it. */
export interface PromptRequest {
  route: "message" | "command";
  body: JsonObject;
}

/** OpenCode forgets these after each prompt. */
export interface PromptSettings {
  model: Model | undefined;
  variant: string | undefined;
  agent: string | undefined;
}

export async function promptRequest(
  { text, expand, images }: Prompt,
  { model, ...settings }: PromptSettings,
  { client, host, places }: { client: Client; host: Host; places: Places },
): Promise<PromptRequest> {
  const files = expand ? host.process.observe("mentioned files", () => mentionedFiles(text, places)) : [];
  if (files.length > 0 && host.policy.restricts("read")) {
    host.events.emit({
      type: "warning",
      message: "The prompt's @files were not attached, because the policy restricts read.",
    });
  }

  const attached = [...files, ...images.map(imagePart)];
  const [, name, words = ""] = (expand && COMMAND.exec(text)) || [];
  const command = name && objects(await client.get("/command")).find((one) => one.name === name);
  if (!command) {
    const chosen = model && { providerID: model.providerID, modelID: model.modelID };
    return { route: "message", body: { ...settings, model: chosen, parts: [{ type: "text", text }, ...attached] } };
  }
  if (mayRunShell(str(command.template), words) && !host.policy.allowsAll("bash")) {
    throw unsupported(
      `The command /${name} can run shell lines that the gate does not see. Allow all of bash, or send its text as a prompt.`,
    );
  }
  return {
    route: "command",
    body: { ...settings, model: model?.id, command: name, arguments: words, parts: attached },
  };
}

/** OpenCode runs each !`snippet` once the arguments are in the template. An MCP server's template is not shown. */
function mayRunShell(template: string | undefined, words: string): boolean {
  if (template === undefined) return true;
  const joins = /!\$(ARGUMENTS|\d)|\$(ARGUMENTS|\d+)[`$]/;
  return SHELL_SNIPPET.test(template) || joins.test(template) || SHELL_SNIPPET.test(words.replace(/["']/g, ""));
}

function mentionedFiles(text: string, places: Places): JsonObject[] {
  const names = new Set([...text.matchAll(MENTION)].flatMap(([, name]) => name ?? []));
  return [...names].flatMap((filename) => {
    const path = absolutePath(filename, places);
    return existsSync(path) ? { type: "file", mime: "text/plain", filename, url: pathToFileURL(path).href } : [];
  });
}
