import { dirname } from "node:path";
import * as z from "zod";
import type { CodexOptions } from "../../core/types.ts";
import type { DriverOptions, PolicyView } from "../../driver/contract.ts";
import { type JsonObject, lookUp, obj, strings } from "../../support/json.ts";
import { oneOf, strictObject } from "../../support/schema.ts";

export const SANDBOXES: Readonly<Record<string, JsonObject>> = {
  "read-only": { type: "readOnly", networkAccess: false },
  "workspace-write": { type: "workspaceWrite" },
  "danger-full-access": { type: "dangerFullAccess" },
};

/** Lets the model ask questions outside plan mode. */
const QUESTIONS = { "features.default_mode_request_user_input": true, suppress_unstable_features_warning: true };

export const NATIVE_MODES = ["plan", ...Object.keys(SANDBOXES)];

export const nativeSchema: z.ZodType = strictObject({
  sandbox: oneOf(Object.keys(SANDBOXES)),
  config: z.record(z.string(), z.unknown()),
} satisfies Record<keyof CodexOptions, z.ZodType>).partial();

export function sandboxPolicy(name: string | undefined): JsonObject | undefined {
  return lookUp(SANDBOXES, name);
}

/** Makes a sandbox that lets `cwd` be written do the same for the added folders. */
export function withFolders(sandbox: unknown, { addDirs }: DriverOptions): unknown {
  const { type, writableRoots } = obj(sandbox);
  if (type !== "workspaceWrite" || addDirs.length === 0) return sandbox;
  return { ...obj(sandbox), writableRoots: [...strings(writableRoots), ...addDirs] };
}

/** The settings that take tools from the model: those that are denied, and those that the hook does not see. */
export function restrictions(policy: PolicyView): JsonObject {
  // One tool searches and opens pages, and it runs at the provider.
  const searchIsFree = policy.allowsAll("web_search") && !policy.restricts("web_fetch");
  return {
    // With a terminal, the model could type commands into a shell that is already running.
    ...(!policy.allowsAll("bash") && { "features.unified_exec_tty": false }),
    ...(!searchIsFree && { web_search: "disabled" }),
    ...(policy.deniesShell && { "features.shell_tool": false }),
    ...(policy.deniesAll("read", "view_image") && { "features.view_image": false }),
    ...(policy.deniesAll("subagent", "spawn_agent") && { "agents.enabled": false }),
  };
}

/** What every start, resume and fork must state, since Codex forgets it. */
export function threadSettings(
  options: DriverOptions<CodexOptions>,
  policy: PolicyView,
  servers: JsonObject,
): JsonObject {
  const { cwd, native } = options;
  const followsUser = policy.mode === "native" && native.sandbox === undefined;
  return {
    cwd,
    // Starting a thread in a writable sandbox records the project as trusted in the user's config.toml
    // (seen in 0.177.3). Each turn names its own sandbox instead.
    sandbox: followsUser ? undefined : "read-only",
    baseInstructions: options.systemPrompt,
    developerInstructions: options.appendSystemPrompt,
    config: {
      ...QUESTIONS,
      ...(options.plans && { "tools.update_plan.enabled": true }),
      ...native.config,
      ...(!options.trustProject && { projects: distrust(cwd) }),
      ...restrictions(policy),
      ...servers,
    },
  };
}

/** Trust is kept by the repository's root, which may be any folder above. */
function distrust(cwd: string): JsonObject {
  const projects: JsonObject = {};
  for (let folder = cwd; !(folder in projects); folder = dirname(folder))
    projects[folder] = { trust_level: "untrusted" };
  return projects;
}

/**
 * A setting of the session that a warning says is ignored, and that may be a restriction. `--strict-config`
 * would catch it too, but also refuses to start over a stale key in the user's own file.
 */
export function ignoredSetting(warning: string): string | undefined {
  const keys = [...warning.matchAll(/session-flags: `(.*)` is ignored/g)].map((match) => match[1] ?? "");
  return keys.find((key) => !Object.hasOwn(QUESTIONS, key));
}
