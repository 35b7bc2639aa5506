// What stands in a cassette for the things of one machine, and how a replay puts its own in their place.
import { realpathSync } from "node:fs";
import { homedir, hostname, tmpdir, userInfo } from "node:os";
import { pathToFileURL } from "node:url";
import { credentialsIn } from "../../process/environment.ts";
import { isObject } from "../../support/json.ts";

export const OPENING = "{{reins.";
export const SECRET = "[secret]";
/** Stands for any value. */
export const ANY = "{{reins.any}}";
const PLACEHOLDER = /\{\{reins\.(\w+)(?::(\w+))?\}\}/g;
const SHORTEST_CREDENTIAL = 8;

/** These name nobody, and several are words of the agents' protocols. */
const COMMON_NAME =
  /^(.{0,2}|root|users?|admin|runner|node|ubuntu|debian|tests?|tester|dev|developer|app|build|agent|system|default|vscode|codespace|localhost|sandbox|claude|codex|opencode|copilot|gemini|reins)$/i;

/** The ways in which agents write a path. */
export const SPELLINGS: Readonly<Record<string, (path: string) => string>> = {
  plain: (path) => path,
  json: (path) => JSON.stringify(path).slice(1, -1),
  url: (path) => pathToFileURL(path).pathname,
  query: (path) => encodeURIComponent(path),
  bare: (path) => path.slice(1),
  slug: (path) => path.replace(/[^a-z\d]/gi, "-"),
  dashed: (path) => path.replace(/[/\\:]/g, "-"),
};

/** What is private here. The first of each list is what a replay uses. */
export interface Machine {
  paths: Record<"cwd" | "home" | "tmp", string[]>;
  names: Record<"user" | "host", string[]>;
  secrets: string[];
}

/** What the system gives, if it can: a container's user may have no name. */
function attempt(read: () => string): string[] {
  try {
    return [read()];
  } catch {
    return [];
  }
}

export function machineOf(
  { cwd, home, env }: { cwd: string; home: string; env: Readonly<Record<string, string | undefined>> },
  secrets: readonly string[] = [],
): Machine {
  const withReal = (paths: (string | undefined)[]): string[] =>
    paths.flatMap((path) => (path ? [path.replace(/(?<=.)\/$/, ""), ...attempt(() => realpathSync(path))] : []));
  const homes = withReal([home, homedir(), ...attempt(() => userInfo().homedir)]);
  const users = [
    ...[env, process.env].flatMap(({ USER, LOGNAME, USERNAME }) => [USER, LOGNAME, USERNAME]),
    ...attempt(() => userInfo().username),
    ...homes.map((path) => /\/(?:home|Users)\/([^/]+)$/.exec(path)?.[1]),
  ];
  const telling = (names: (string | undefined)[]): string[] =>
    names.filter((name = "") => !COMMON_NAME.test(name)) as string[];
  return {
    paths: { cwd: [cwd], home: homes, tmp: withReal([tmpdir(), env.TMPDIR]) },
    names: { user: telling(users), host: telling([hostname()]) },
    secrets: [...secrets, ...[env, process.env].flatMap((one) => credentialsIn(one, SHORTEST_CREDENTIAL))],
  };
}

/** A copy of a JSON value with every text changed, keys too. */
export function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [change(key), mapTexts(field, change)]));
}

/** A recorded value with this machine's things in the place of the placeholders. */
export function restore(value: unknown, { paths, names }: Machine): unknown {
  return mapTexts(value, (text) =>
    text.replace(PLACEHOLDER, (whole, name: string, spelling = "plain") => {
      if (name === "opening") return OPENING;
      if (name === "user" || name === "host") return names[name][0] ?? name;
      const path = name === "cwd" || name === "home" || name === "tmp" ? paths[name][0] : undefined;
      return (path && SPELLINGS[spelling]?.(path)) ?? whole;
    }),
  );
}

/** Whether a text could have been recorded as `recorded`. All but the working directory may be anything here. */
export function fitsText(recorded: string, text: string, machine: Machine): boolean {
  const parts = recorded.split(/\[secret\]|\{\{reins\.(?!cwd|opening)[\w:]+\}\}/);
  const [first = "", ...rest] = restore(parts, machine) as string[];
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = at < 0 ? -1 : text.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && text.slice(at).endsWith(last);
}
