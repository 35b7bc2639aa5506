import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkoutAround, copyRepository } from "./copy.ts";
import { bytesOf, type Git } from "./git.ts";

/** The submodules and other repositories in the index, each as its path and commit. */
export async function linksIn(git: Git): Promise<[path: string, commit: string][]> {
  return (await git.entries("ls-files", "--stage", "-z")).flatMap((entry) => {
    const [, commit = "", path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return path === undefined ? [] : [[bytesOf(path).toString(), commit] as [string, string]];
  });
}

export const declaredLinks = async (git: Git): ReturnType<typeof linksIn> =>
  existsSync(join(git.folder, ".gitmodules")) ? linksIn(git) : [];

/** Fills each submodule from the user's checkout of it, if that has the commit. */
export async function copySubmodules(source: Git, copy: Git, leftOut: string): Promise<void> {
  for (const [path, commit] of await declaredLinks(copy)) {
    const theirs = source.at(join(source.folder, path));
    if (!existsSync(join(theirs.folder, ".git")) || !(await theirs.commitOf(commit))) continue;
    const inner = await copyRepository(await checkoutAround(theirs), join(copy.folder, path), leftOut);
    await inner.run("checkout", "--quiet", "--no-recurse-submodules", "--detach", commit);
    await copySubmodules(theirs, inner, leftOut);
  }
}
