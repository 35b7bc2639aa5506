import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../../driver/tool-table.ts";
import { has } from "../reading/arguments.ts";
import { askGit, settingsAt } from "./ask-git.ts";
import { type GitCall, namesFile } from "./readings.ts";

/** The flags that would keep git from listing the files, or would make it fail for finding some. */
const IN_THE_WAY = /^(-s|--(name-only|name-status|check|no-patch|quiet|exit-code))$/;
const LISTING = ["--name-status", "-z", "--no-relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all"];

/**
 * The files whose lines a command would print beyond those that it names, as git itself lists them. They need not
 * exist any more. Nothing if git cannot tell, and "any" for a file that is named by its id.
 */
export async function filesShown(call: GitCall, places: Places): Promise<string[] | "any" | undefined> {
  const { root, cwd, subcommand, showsLines } = call;
  if (/^(show|cat-file|diff|diff-tree|grep)$/.test(subcommand) && (await hasNamelessFiles(call, places))) return "any";
  if (!showsLines) return [];
  // For `rev:folder`, git would list the names without that folder.
  if (subcommand !== "show" && call.parsed.operands.slice(0, call.parsed.leading).some(namesFile)) return undefined;
  if (!existsSync(join(root, ".git"))) return undefined;
  const filters =
    subcommand === "diff" ? settingsAt(root, [], places).filter(({ key }) => key.startsWith("filter.")) : [];
  // `-c` would cut such a name short, and leave the filter on.
  if (filters.some(({ key }) => key.includes("="))) return undefined;
  const off = filters.map(({ key }) => `${key}=`);
  const listing = await askGit(listingCommand(call), cwd, places, off);
  const revisions = subcommand === "grep" ? call.parsed.operands : [];
  return listing?.split("\0").flatMap((name) => {
    // A status, such as M, stands between the names. `git grep` puts the revision before each.
    const revision = revisions.find((one) => name.startsWith(`${one}:`));
    return name === "" ? [] : join(root, revision === undefined ? name : name.slice(revision.length + 1));
  });
}

function listingCommand({ subcommand, args, parsed }: GitCall): string[] {
  const [revisions, paths] = [parsed.operands.slice(0, parsed.leading), parsed.operands.slice(parsed.leading)];
  if (subcommand === "grep") {
    // Every file that it would search counts: a verdict that depended on the pattern would give the contents away.
    if (revisions.length === 0) return ["ls-files", "-z", "--full-name", "--recurse-submodules", "--", ...paths];
    const all = [...revisions, ...(paths.length > 0 ? ["--", ...paths] : [])];
    return [
      "grep",
      "-lz",
      "--full-name",
      "--no-color",
      ...(has(parsed, "cached") ? ["--cached"] : []),
      "-e",
      "",
      ...all,
    ];
  }
  const start = subcommand === "stash" ? 1 : 0;
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const isBlob = (arg: string): boolean => subcommand === "show" && revisions.includes(arg) && namesFile(arg);
  const own = args.slice(start, end).filter((arg) => !IN_THE_WAY.test(arg) && !isBlob(arg));
  // A later format wins, and the caller's could hold a NUL.
  const kept = own.filter((arg) => !/^--(format|pretty|oneline)(=|$)/.test(arg));
  const more = subcommand === "diff-tree" ? ["-r"] : /^(log|show)$/.test(subcommand) ? ["--format="] : [];
  return [subcommand, ...args.slice(0, start), ...LISTING, ...more, ...kept, ...args.slice(end)];
}

/** Whether an operand stands for a file or a folder whose path git no longer knows, such as a blob's id. */
async function hasNamelessFiles({ subcommand, parsed, cwd }: GitCall, places: Places): Promise<boolean> {
  const operands = parsed.operands.slice(0, subcommand === "cat-file" ? undefined : parsed.leading);
  const listsTrees = subcommand === "show" || subcommand === "cat-file";
  const ids = operands.flatMap((operand) => {
    const [revision = "", path] = operand.split(":");
    return revision.split(/\.{2,3}/).flatMap((id) => (/[\da-f]{4}/i.test(id) ? { id, path } : []));
  });
  if (ids.length === 0) return false;
  const input = ids.map(({ id }) => `${id.replace(/\s/g, " ")}^{}\n`).join("");
  const kinds = (await askGit(["cat-file", "--batch-check=%(objecttype)"], cwd, places, [], input))?.split("\n");
  return ids.some(({ path }, index) => {
    const kind = kinds?.[index] ?? "blob";
    return kind === "blob" || (kind === "tree" && (path !== undefined || !listsTrees));
  });
}
