// OpenCode imports the plugins of any directory that it opens, whatever its settings say (seen in 1.19.5).
// So for a checkout that is not trusted it opens an empty stand-in, and each call is pointed at the checkout.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { DriverOptions, StoredPlace } from "../../../driver/contract.ts";
import { absolutePath, type NativeCall, type Places } from "../../../driver/tool-table.ts";
import { followLinks } from "../../../files/links.ts";
import { type JsonObject, lookUp, str } from "../../../support/json.ts";
import type { Words } from "../../../support/problems.ts";
import { say, unsupported } from "../../../support/problems.ts";
import { TOOLS } from "../tools.ts";

const SETTINGS_FILES = ["opencode.json", "opencode.jsonc"];
const PLUGIN_SOURCES = [...SETTINGS_FILES, ...["plugin", "plugins", ...SETTINGS_FILES].map((n) => `.opencode/${n}`)];
const PATCH_HEADER = /^([ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to):)([^\n]*)/gm;

/** The same folder for a checkout every time, since a session can only go on in the directory where it began. */
export function standInOf(options: StoredPlace): string {
  const { XDG_STATE_HOME: given = "" } = options.env;
  const state = isAbsolute(given) ? given : join(options.home, ".local", "state");
  const name = createHash("sha256").update(options.cwd).digest("hex").slice(0, 24);
  return followLinks(join(state, "reins", "opencode", name));
}

/** Makes that folder, if the checkout is not trusted. */
export function prepareStandIn(options: DriverOptions): string {
  const standIn = standInOf(options);
  if (options.trustProject) return standIn;
  mkdirSync(standIn, { recursive: true, mode: 0o700 });
  refusePlugins(standIn, options, "Remove it, or set XDG_STATE_HOME to a folder elsewhere.");
  return standIn;
}

/** Throws if opening `directory` could run code from it or from the folders above it, the user's home aside. */
export function refusePlugins(directory: string, options: DriverOptions, cure: Words): void {
  const home = followLinks(options.home);
  for (let folder = directory; ; folder = dirname(folder)) {
    const source = PLUGIN_SOURCES.map((name) => join(folder, name)).find(existsSync);
    if (source !== undefined && folder !== home) {
      throw unsupported(say`OpenCode cannot be kept from loading plugins from ${source}. ${cure}`);
    }
    if (folder === dirname(folder) || existsSync(join(folder, ".git"))) return;
  }
}

/** The changes to a call's input that make it act on the paths that the gate judged. OpenCode takes `~` literally. */
export function anchoredPaths({ nativeTool, nativeInput }: NativeCall, places: Places, inStandIn: boolean): JsonObject {
  const spec = lookUp(TOOLS, nativeTool) ?? {};
  const strays = (path: string): boolean => (inStandIn ? !isAbsolute(path) : path.startsWith("~"));
  const changes: JsonObject = {};
  const key = spec.path ?? spec.cwd;
  const path = str(lookUp(nativeInput, key)) || ".";
  if (key !== undefined && strays(path)) changes[key] = absolutePath(path, places);
  if (spec.patch !== undefined) {
    changes[spec.patch] = str(nativeInput[spec.patch])?.replace(PATCH_HEADER, (line, header: string, named: string) =>
      strays(named.trim()) ? `${header} ${absolutePath(named.trim(), places)}` : line,
    );
  }
  return changes;
}
