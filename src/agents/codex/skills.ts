import { dirname, join, sep } from "node:path";
import type { DriverOptions } from "../../driver/contract.ts";
import { objects, str } from "../../support/json.ts";
import type { RpcPeer } from "../../wire/rpc.ts";

const holds = (folder: string, path: string): boolean => (path + sep).startsWith(join(folder, sep));

/** The folders of the skills that Codex lists for its model, which then reads them with the shell. */
export async function skillFolders(rpc: RpcPeer, { cwd, home }: DriverOptions, codexHome = home): Promise<string[]> {
  const { data } = await rpc.request("skills/list", { cwds: [cwd] });
  const roots = [join(codexHome, "skills"), join(home, ".agents", "skills")];
  // A checkout's skill may be a link to anywhere. The user's are elsewhere if they are links, or part of a plugin.
  const elsewhere = objects(data)
    .flatMap(({ skills }) => objects(skills))
    .flatMap(({ scope, enabled, path }) => (scope === "repo" || enabled === false ? [] : (str(path) ?? [])))
    .map((path) => dirname(path))
    .filter(
      (folder) => !roots.some((root) => holds(root, folder)) && !holds(folder, home) && !holds(folder, codexHome),
    );
  return [...roots, ...elsewhere];
}
