import type { ReinsError } from "../../../core/errors.ts";
import { isObject, type JsonObject, obj, str } from "../../../support/json.ts";
import { unsupported } from "../../../support/problems.ts";
import { SANDBOXES } from "../settings.ts";

export const FULL_ACCESS = "danger-full-access";
/** Requirements may name the sandboxes as profiles of permissions instead. */
const PROFILES: Readonly<Record<string, string>> = {
  "read-only": ":read-only",
  "workspace-write": ":workspace",
  [FULL_ACCESS]: ":danger-full-access",
};

export function forbidden(what: string, cure: string): ReinsError {
  return unsupported(`Codex's requirements do not allow ${what}. ${cure}, or ask your administrator.`);
}

/** `wanted` if the list has it or there is no list, and otherwise the first entry that is not the `last` resort. */
function choose(list: unknown, wanted: string, last?: string): unknown {
  return Array.isArray(list) && !list.includes(wanted) ? (list.find((one) => one !== last) ?? last) : wanted;
}

/** What an administrator's `requirements.toml` leaves to a session. */
export class Requirements {
  readonly #rules: JsonObject;

  constructor(rules: JsonObject) {
    this.#rules = rules;
  }

  /** The settings of a turn that bring Codex's own prompts to the gate, as far as they may be. */
  get approvals(): JsonObject {
    return {
      approvalPolicy: choose(this.#rules.allowedApprovalPolicies, "on-request", "never"),
      approvalsReviewer: choose(this.#rules.allowedApprovalsReviewers, "user"),
    };
  }

  /** The setting of a turn that holds back the least of what the gate allows. */
  get widestSandbox(): JsonObject {
    const name = this.#widest;
    return Object.hasOwn(SANDBOXES, name) ? { sandboxPolicy: SANDBOXES[name] } : { permissions: name };
  }

  /** A warning, where that setting is a sandbox. */
  get notice(): string | undefined {
    if (this.#widest === FULL_ACCESS) return undefined;
    return `Codex's requirements keep its sandbox on (${this.#widest}), so a call that is allowed may still fail.`;
  }

  /** Throws if the caller's sandbox is not allowed, or if a restriction that the gate cannot enforce would be overruled. */
  check(sandbox: string | undefined, restrictions: JsonObject): void {
    if (sandbox !== undefined && Object.hasOwn(SANDBOXES, sandbox) && !this.#allows(sandbox))
      throw forbidden(`the sandbox "${sandbox}"`, "Choose another");
    // A feature that the requirements pin beats the session's setting, with no warning (seen in 0.177.3).
    if ("features.unified_exec_tty" in restrictions && obj(this.#rules.featureRequirements).unified_exec_tty === true) {
      const what = "switching off the feature unified_exec_tty, with which the model types past the gate";
      throw forbidden(what, "Allow all of bash");
    }
  }

  /** With a list of profiles, the administrator's default comes before a sandbox in which nothing can be written. */
  get #widest(): string {
    const writable = [FULL_ACCESS, "workspace-write"].find((name) => this.#allows(name));
    return (
      writable ??
      (isObject(this.#rules.allowedPermissionProfiles) ? str(this.#rules.defaultPermissions) : undefined) ??
      "read-only"
    );
  }

  #allows(sandbox: string): boolean {
    const { allowedSandboxModes: modes, allowedPermissionProfiles: profiles } = this.#rules;
    if (Array.isArray(modes) && !modes.includes(sandbox)) return false;
    return !isObject(profiles) || profiles[PROFILES[sandbox] ?? ""] === true;
  }
}
