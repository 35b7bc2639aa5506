import { existsSync } from "node:fs";
import { appendFile, chmod, cp, mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { bytesOf, type Git } from "./git.ts";
import { settingsToCopy, written } from "./settings.ts";

const SHARED_REFS = ["heads", "remotes", "tags", "notes", "replace"].map((kind) => `refs/${kind}`);

/** A repository of the user's. */
export interface Checkout {
  /** At its top. */
  git: Git;
  /** The way from there to the folder that was named. */
  inside: string;
  gitFolder: string;
  /** Another than `gitFolder` in a linked worktree. */
  commonFolder: string;
  hashName: string;
}

/** The repository around a folder. */
export async function checkoutAround(git: Git): Promise<Checkout> {
  const asked = "--show-toplevel --show-prefix --git-dir --git-common-dir --show-object-format".split(" ");
  const answers = await git.run("rev-parse", "--path-format=absolute", ...asked);
  const [top = "", inside = "", gitFolder = "", commonFolder = "", hashName = ""] = answers.split("\n");
  return { git: git.at(top), inside, gitFolder, commonFolder, hashName };
}

async function copyRefs(source: Git, gitFolder: string, leftOut: string): Promise<void> {
  const listing = await source.call(["for-each-ref", "--format=%(objectname) %(refname) %(symref)", ...SHARED_REFS], {
    read: (output) => text(output.setEncoding("latin1")),
  });
  const packed: string[] = [];
  for (const [id, name = "", target] of listing.split("\n").map((line) => line.split(" "))) {
    if (name === "" || name.startsWith(leftOut)) continue;
    if (!target) packed.push(`${id} ${name}\n`);
    else {
      const path = join(gitFolder, bytesOf(name).toString());
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, bytesOf(`ref: ${target}\n`));
    }
  }
  await writeFile(join(gitFolder, "packed-refs"), bytesOf(packed.join("")));
}

/**
 * Makes a repository that reads the objects of a checkout, and has its own copy of the refs, settings and hooks. No git
 * command in it changes the checkout. It lacks the stash, and the refs whose names begin with `leftOut`.
 */
export async function copyRepository(source: Checkout, folder: string, leftOut: string): Promise<Git> {
  const { commonFolder } = source;
  const [copy, gitFolder] = [source.git.at(folder), join(folder, ".git")];
  await mkdir(folder, { recursive: true });
  await copy.run("init", "--quiet", "--template=", `--object-format=${source.hashName}`);
  await mkdir(join(gitFolder, "info"), { recursive: true });
  const files = [
    ...["hooks", "info/exclude", "info/attributes", "shallow"].map((name) => [commonFolder, name] as const),
    [source.gitFolder, "info/sparse-checkout"] as const,
  ].filter((path) => existsSync(join(...path)));
  const filter = (path: string): boolean => existsSync(path) && !path.endsWith(".sample");
  const [settings] = await Promise.all([
    settingsToCopy(source.git, commonFolder, copy),
    copyRefs(source.git, gitFolder, leftOut),
    writeFile(join(gitFolder, "objects/info/alternates"), `${join(commonFolder, "objects")}\n`),
    ...files.map(([from, name]) =>
      cp(join(from, name), join(gitFolder, name), { recursive: true, dereference: true, filter }),
    ),
  ]);
  // The settings may hold a token, as CI leaves one.
  await chmod(join(gitFolder, "config"), 0o600);
  await appendFile(join(gitFolder, "config"), written(settings));
  return copy;
}
