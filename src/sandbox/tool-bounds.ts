// An agent's own tools run outside the sandbox, so the gate holds them to the same bounds.
import type { ToolCall } from "../driver/contract.ts";
import { destinations, isInside, isSettings } from "../policy/paths.ts";
import type { Bounds } from "./bounds.ts";
import { addressOfUrl, isListed, shown } from "./hosts.ts";
import { LOADED_OUTSIDE, SETTINGS, viewOf } from "./layout.ts";
import type { View } from "./view.ts";

/** Outside the sandbox these show other processes, their variables included. */
const LIVE_FOLDERS = ["/proc", "/dev"];

/** Why the sandbox's bounds deny a call, if they do. */
export async function denialBy(bounds: Bounds, call: ToolCall): Promise<string | undefined> {
  const { tool, nativeTool, spec, input } = call;
  const paths = (input.paths ?? []).flatMap(destinations);
  const actsOutside =
    spec.unconfined ||
    (tool === "subagent" && !spec.harmless) ||
    (tool === "bash" && spec.command !== undefined && input.command === "") ||
    (tool === "edit" && paths.length === 0);
  if (actsOutside) return `This call of ${nativeTool} would act outside the sandbox, so it is denied.`;
  if (tool === "web_fetch") {
    const address = addressOfUrl(input.url ?? "");
    if (address && isListed(bounds.hosts, address)) return undefined;
    return `The sandbox does not reach ${address ? shown(address) : "this address"}. The user can list it with --sandbox-host.`;
  }
  if (tool !== "edit" && tool !== "read") return undefined;
  const view = await viewOf(bounds);
  const problemOf = (path: string): string | undefined =>
    tool === "edit" ? editProblem(bounds, view, call, path) : readProblem(bounds, view, call, path);
  return paths.map(problemOf).find(Boolean);
}

function editProblem(bounds: Bounds, view: View, call: ToolCall, path: string): string | undefined {
  const { policy, granted, scratch } = bounds;
  const isGranted = bounds.isGranted(path);
  if (!isGranted && policy.own.hold(call, path, "scratch") && view.access(path) !== "denied") return undefined;
  const { why } = view.at(path);
  const lead = `The sandbox does not let ${path} be written`;
  if (isGranted && isSettings(path, granted)) return `${lead}: ${SETTINGS}.`;
  if (bounds.loadedOutside.some((one) => isInside(path, one))) return `${lead}: ${LOADED_OUTSIDE}.`;
  if (view.access(path) === "write") return undefined;
  if (policy.own.hold(call, path, "memory"))
    return `${lead}: later sessions outside the sandbox would read it. Go on without it.`;
  if (isGranted && why) return `${lead}: ${why}.`;
  return `${lead}. The user can allow a folder with --sandbox-write.${scratch ? ` Temporary files go in ${scratch.temporary}.` : ""}`;
}

function readProblem({ policy, scratch }: Bounds, view: View, call: ToolCall, path: string): string | undefined {
  const { searches } = call.spec;
  const lead = `The sandbox hides ${path}`;
  if (LIVE_FOLDERS.some((one) => isInside(path, one) || (searches && isInside(one, path))))
    return `${lead} from this tool.`;
  const { why, source } = view.at(path);
  const isOwn = view.access(path) === "hidden" && policy.own.hold(call, path, "read", "scratch");
  if (!isOwn && source !== undefined && source === scratch?.temporary)
    return `${lead}. What commands see as /tmp is ${source}.`;
  if (/hidden|denied/.test(view.access(path)) && !isOwn) return why ? `${lead}: ${why}.` : `${lead}.`;
  // A pattern for files could take the search into .git, unless it asks for an extension that no settings file has.
  const patterns = Object.entries(call.nativeInput).flatMap(([key, value]) =>
    /^(glob|include)/.test(key) ? `${value}` : [],
  );
  const skipsGit =
    call.spec.skipsGit && patterns.every((one) => /^[^\s,]*\.(?!worktree)\w+$|^[^\s,]*\.\{[\w,]+\}$/.test(one));
  // The policy has already judged a search against its own rules, and knows which files each tool skips.
  const inside = view
    .below(path)
    .filter((one) => /hidden|denied/.test(view.access(one.path)) && !one.why?.startsWith("a rule"))
    .find((one) => searches === "contents" && !(skipsGit && one.path.slice(path.length).includes("/.git/")));
  return inside && `This search would reach ${inside.path}, which the sandbox hides. Search with a shell command.`;
}
