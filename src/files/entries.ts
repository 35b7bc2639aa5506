import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, obj } from "../support/json.ts";
import { editFile, MOST_SETTINGS_MEGABYTES } from "./edit-file.ts";
import { removeJsonEntry, setJsonEntry } from "./edit-json.ts";
import { removeTomlEntry, setTomlEntry } from "./edit-toml.ts";
import { parseJson } from "./read-json.ts";
import { invalidFile, readText } from "./read-text.ts";
import { parseToml } from "./read-toml.ts";

const JSON_FORMAT = {
  parse: (text: string, path: string) => parseJson(text, path, true),
  set: setJsonEntry,
  remove: removeJsonEntry,
};
const TOML_FORMAT = { parse: parseToml, set: setTomlEntry, remove: removeTomlEntry };
const formatOf = (path: string) => (path.endsWith(".toml") ? TOML_FORMAT : JSON_FORMAT);

/** A file's settings, with the table present even if it is empty. */
function settingsIn(text: string, path: string, table: string): JsonObject {
  const settings = formatOf(path).parse(text, path) ?? {};
  if (!isObject(settings)) throw invalidFile(path, " must hold an object.");
  const { [table]: entries = {} } = settings;
  if (!isObject(entries)) throw invalidFile(path, `: "${table}" must hold entries by name.`);
  return structuredClone({ ...settings, [table]: entries });
}

/** The entries of one top-level table of a JSON or TOML file. A file that does not exist has none. */
export function readEntries(path: string, table: string): JsonObject {
  if (!existsSync(path)) return {};
  return obj(settingsIn(readText(path, { mostMegabytes: MOST_SETTINGS_MEGABYTES }), path, table)[table]);
}

/** Sets one entry, or removes it when there is no value. Nothing else in the file changes. */
export function writeEntry(path: string, table: string, name: string, given: JsonObject | undefined): Promise<void> {
  const { set, remove } = formatOf(path);
  const value: JsonObject | undefined = given && JSON.parse(JSON.stringify(given));
  return editFile(path, (before) => {
    const expected = settingsIn(before, path, table);
    if (value === undefined) delete obj(expected[table])[name];
    else obj(expected[table])[name] = value;
    const after = value === undefined ? remove(before, table, name) : set(before, table, name, value);
    try {
      if (isDeepStrictEqual(settingsIn(after, path, table), expected)) return after;
    } catch {
      // Reported below, like any other edit that did more than it should.
    }
    throw invalidFile(
      path,
      ` was left as it is: "${table}" is written in a way that cannot be edited safely. Give each entry a table of its own.`,
    );
  });
}
