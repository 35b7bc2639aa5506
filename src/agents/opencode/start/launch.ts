import { randomBytes } from "node:crypto";
import { pathToFileURL } from "node:url";
import plugin from "#embedded/opencode-plugin";
import type { DriverOptions, Host } from "../../../driver/contract.ts";
import { isObject, type JsonObject, obj } from "../../../support/json.ts";
import { invalidOptions } from "../../../support/problems.ts";
import { deferred, unlessAborted } from "../../../support/waiting.ts";
import { type ParseError, parse } from "../../../vendored/jsonc-parser.ts";
import type { Endpoint } from "../../../wire/shapes.ts";
import type { PluginLink } from "../gate/plugin-protocol.ts";

const USER = "opencode";

/** Where OpenCode's server listens, and the header that it answers to. */
export interface ServerAddress {
  url: string;
  authorization: string;
}

/** Starts OpenCode's server in `directory`, with the plugin that calls `gate`. */
export async function launchServer(
  options: DriverOptions,
  host: Host,
  gate: Endpoint,
  directory: string,
): Promise<ServerAddress> {
  const { env, trustProject } = options;
  const password = randomBytes(24).toString("base64url");
  const credentials = Buffer.from(`${USER}:${password}`).toString("base64");
  host.events.hide(password);
  host.events.hide(credentials);
  if (/^(1|true)$/i.test(env.OPENCODE_PURE ?? "")) {
    const message = "OPENCODE_PURE is ignored, because the gate is a plugin. Your other OpenCode plugins load too.";
    host.events.warn(message);
  }

  const link: PluginLink = {
    ...gate,
    forcedOffline: env.npm_config_offline === undefined,
    shell: { OPENCODE_CONFIG_CONTENT: env.OPENCODE_CONFIG_CONTENT ?? "" },
  };
  const listening = deferred<string>();
  await host.process.launch({
    args: ["serve", "--hostname", "127.0.0.1", "--port", "0"],
    cwd: directory,
    env: {
      REINS_OPENCODE: JSON.stringify(link),
      OPENCODE_SERVER_USERNAME: USER,
      OPENCODE_SERVER_PASSWORD: password,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...configuration(options, await host.process.privateFile("plugin.mjs", plugin)),
        ...(host.sandbox && { shell: host.sandbox.shell }),
      }),
      OPENCODE_PURE: undefined,
      // With any plugin, start-up waits for an npm install: 70 s when no registry answers (seen in 1.19.5).
      npm_config_offline: env.npm_config_offline ?? "true",
      ...(!trustProject && { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }),
    },
    ignoresEndOfInput: true,
    onFrame() {},
    onText(line) {
      const url = /listening on (http:\/\/\S+)/.exec(line)?.[1];
      if (url !== undefined) listening.resolve(url);
    },
  });
  return { url: await unlessAborted(listening.promise, host.signal), authorization: `Basic ${credentials}` };
}

/** The user's inline settings, with ours laid over them. */
function configuration({ env, trustProject }: DriverOptions, pluginPath: string): JsonObject {
  const errors: ParseError[] = [];
  const own: unknown = parse(env.OPENCODE_CONFIG_CONTENT || "{}", errors, { allowTrailingComma: true });
  if (errors.length > 0 || !isObject(own)) {
    throw invalidOptions("OPENCODE_CONFIG_CONTENT is not a JSON object. Correct it, or unset it.");
  }
  return {
    ...own,
    // Last, so that no other plugin changes a call after the gate has seen it.
    plugin: [...[own.plugin ?? []].flat(), pathToFileURL(pluginPath).href],
    experimental: { ...obj(own.experimental), continue_loop_on_deny: true },
    // Formatters and language servers are looked for in the checkout, and load its settings as code.
    ...(!trustProject && { formatter: false, lsp: false }),
  };
}
