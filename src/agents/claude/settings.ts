import { join, resolve } from "node:path";
import type { ClaudeOptions } from "../../core/types.ts";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { readJsonFile } from "../../files/read-json.ts";
import { type JsonObject, obj, parseObject, str } from "../../support/json.ts";

type Options = DriverOptions<Pick<ClaudeOptions, "settings" | "settingSources">>;

/** A settings file that is changed during a session could turn bare mode on, and so the gate off (seen in 2.1.358). */
export const NEVER_BARE = { CLAUDE_CODE_SIMPLE: "0" } as const;

/** The settings that a session starts with. Those of an administrator, or of a profile's folder, are not seen. */
export class Settings {
  readonly #options: Options;
  /** What the user's and the project's files say, the strongest last. */
  readonly #stored: JsonObject[];

  constructor(options: Options, host: Host) {
    this.#options = options;
    this.#stored = host.process.observe("settings", () => readStored(options));
  }

  /** The caller's `native.settings`. */
  get given(): JsonObject {
    const { settings = {} } = this.#options.native;
    if (typeof settings !== "string") return settings;
    return parseObject(settings) ?? obj(readJsonFile(resolve(this.#options.cwd, settings)));
  }

  get disablesHooks(): boolean {
    return this.#value("disableAllHooks") === true;
  }

  get memoryFolder(): string | undefined {
    return str(this.#value("autoMemoryDirectory"));
  }

  /** Whether a variable that works as a switch is on. */
  isOn(name: string): boolean {
    const value = { ...this.#options.env, ...this.#storedEnv, ...this.contested, ...obj(this.given.env) }[name];
    return /^(1|true|yes|on)$/i.test(String(value));
  }

  /**
   * The caller's variables that a file sets otherwise. Files outrank the environment, and `--settings` outranks files
   * (seen in 2.1.358). Nothing there removes a variable, so an empty value stands in.
   */
  get contested(): Record<string, string> {
    const stored = this.#storedEnv;
    const given = Object.entries(this.#options.givenEnv).map(([name, value = ""]) => [name, value] as const);
    return Object.fromEntries(given.filter(([name, value]) => Object.hasOwn(stored, name) && stored[name] !== value));
  }

  /** The caller's settings with those variables, and with `own` ones over them. */
  withVariables(own: Record<string, string> = {}): JsonObject {
    const { given } = this;
    return { ...given, env: { ...this.contested, ...obj(given.env), ...own } };
  }

  #value(key: string): unknown {
    return [...this.#stored, this.given].findLast((one) => one[key] !== undefined)?.[key];
  }

  get #storedEnv(): JsonObject {
    return Object.assign({}, ...this.#stored.map(({ env }) => obj(env)));
  }
}

function readStored({ env, home, cwd, native, trustProject }: Options): JsonObject[] {
  const config = resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, ".claude"));
  const loaded = native.settingSources ?? (trustProject ? ["user", "project", "local"] : ["user"]);
  const read = (source: (typeof loaded)[number], ...path: string[]): JsonObject =>
    loaded.includes(source) ? readIfValid(join(...path)) : {};
  return [
    { env: readIfValid(resolve(cwd, env.CLAUDE_CONFIG_DIR || home, ".claude.json")).env },
    read("user", config, "settings.json"),
    // Claude Code does not let a checked-in file move the memory.
    { ...read("project", cwd, ".claude", "settings.json"), autoMemoryDirectory: undefined },
    read("local", cwd, ".claude", "settings.local.json"),
  ];
}

/** Claude Code reports a broken file itself. Nothing is kept but the keys that reins acts on. */
function readIfValid(path: string): JsonObject {
  try {
    const { env, disableAllHooks, autoMemoryDirectory } = obj(readJsonFile(path));
    return { env, disableAllHooks, autoMemoryDirectory };
  } catch {
    return {};
  }
}

/** The system prompt tells the model to write to its memory, so memory is off where that could only be denied. */
export function memoryVariables({ attended, env }: Options, { policy }: Host): Record<string, string> {
  const mayWrite = policy.mode === "ask" ? attended || policy.allowsAll("edit") : policy.mode !== "read-only";
  if (mayWrite && !policy.confinesEdits) return {};
  return { CLAUDE_CODE_DISABLE_AUTO_MEMORY: env.CLAUDE_CODE_DISABLE_AUTO_MEMORY ?? "1" };
}
