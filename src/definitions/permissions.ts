import type { CommonOptions, Permissions, Sandbox } from "../core/types.ts";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { isInside } from "../policy/paths.ts";
import { letsWrite } from "../policy/policy.ts";
import { namesTool, parseRule } from "../policy/rule.ts";
import { compact } from "../support/json.ts";
import type { Definition } from "./format.ts";

type List = readonly string[] | undefined;

/** A definition's own policy. In a sandbox, what its lists leave is allowed. */
export function ownPermissions({
  sandbox,
  permissions: { write_paths, sandbox: _system, ...rest } = {},
}: Definition): Permissions {
  if (sandbox === undefined) return compact({ ...rest, writePaths: write_paths });
  const { tools: only, write_paths: writePaths, skip_permissions: skips } = sandbox;
  return compact({ mode: skips ? "allow-all" : "ask", allow: only ?? (writePaths && ["*"]), only, writePaths });
}

/** The caller's policy laid over a definition's. The caller's mode wins, and both sides' restrictions hold. */
export function combine(own: Permissions, given: Permissions, places: Places, trusted: boolean): Permissions {
  const harmless = (text: string): boolean => {
    const rule = parseRule(text, {});
    return trusted && typeof rule !== "string" && !letsWrite(rule);
  };
  const allow = given.mode === "read-only" ? own.allow?.filter(harmless) : own.allow;
  const real = (path: string): string => followLinks(absolutePath(path, places));
  return {
    ...given,
    mode: given.mode ?? own.mode,
    allow: [...(allow ?? []), ...(given.allow ?? [])],
    deny: [...(own.deny ?? []), ...(given.deny ?? [])],
    only: intersect(own.only, given.only, isWithinRule),
    writePaths: intersect(own.writePaths, given.writePaths, (inner, outer) => isInside(real(inner), real(outer))),
  };
}

/** The caller's sandbox and a definition's as one. The definition can hide more, and its grants count only without the caller's. */
export function sandboxOf(
  { permissions, add_dirs: added = [] }: Definition,
  given: CommonOptions,
): { sandbox: Sandbox | boolean | undefined; ignored: string[] } {
  const { write, deny_read: denyRead, hosts, pass_env: passEnv } = permissions?.sandbox ?? {};
  const own = permissions?.sandbox && compact({ write, denyRead, hosts, passEnv });
  if (!given.sandbox) return { sandbox: given.sandbox ?? own, ignored: [] };
  const callers = given.sandbox === true ? {} : given.sandbox;
  const beyond = (list: List, granted: List): string[] => (list ?? []).filter((one) => !granted?.includes(one));
  const grants = (["write", "hosts", "passEnv"] as const).flatMap((key) => beyond(own?.[key], callers[key]));
  return {
    sandbox: denyRead ? { ...callers, denyRead: [...denyRead, ...(callers.denyRead ?? [])] } : given.sandbox,
    ignored: [...grants, ...beyond(added, given.addDirs)],
  };
}

/** The items of each list that lie within one of the other. A list that is absent holds everything. */
function intersect(a: List, b: List, isWithin: (inner: string, outer: string) => boolean): List {
  if (a === undefined || b === undefined) return a ?? b;
  const within = (inner: readonly string[], outer: readonly string[]): string[] =>
    inner.filter((one) => outer.some((other) => isWithin(one, other)));
  return [...new Set([...within(a, b), ...within(b, a)])];
}

function isWithinRule(innerText: string, outerText: string): boolean {
  const [inner, outer] = [parseRule(innerText, {}), parseRule(outerText, {})];
  // A rule that is not valid is kept, so that it is reported.
  if (typeof inner === "string" || typeof outer === "string") return typeof inner === "string";
  return namesTool(outer, inner.tool) && (outer.pattern === undefined || outer.pattern === inner.pattern);
}
