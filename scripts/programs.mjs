// The programs that some tests need, beyond Node, npm and git. .ci/run installs them.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./commands.mjs";

/** Each program, and the tests that are left out without it. */
export const PROGRAMS = {
  temporal: "batches on Temporal",
  tmux: "the relay of `reins pty` on a screen",
  bwrap: "the sandbox",
  ps: "reading the processes as on macOS",
  chromium: "pages in a browser",
  gh: "the check of the calls to gh",
  fish: "completion in fish and zsh",
  zsh: "completion in fish and zsh",
  "bash-completion": "completion in bash",
  "git-lfs": "batches with Git LFS",
};

/** Where to look for what is not on PATH. */
const APPLICATIONS = {
  "bash-completion": ["/usr", "/usr/local", "/opt/homebrew"].map(
    (top) => `${top}/share/bash-completion/bash_completion`,
  ),
  chromium: ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
};

/** The path of a program that .ci/run has installed, or else of the one on PATH. */
export function findProgram(name) {
  const folders = [join(root, ".ci", "temporal", "bin"), ...(process.env.PATH ?? "").split(delimiter)];
  return [...folders.map((folder) => join(folder, name)), ...(APPLICATIONS[name] ?? [])].find(existsSync);
}

/** The start of a command that alone sees the files of `folder` in /etc. The machine's own /etc is not changed. */
export function withEtc(folder) {
  const mount = 'mount -t overlay overlay -o "ro,lowerdir=$0:/etc" /etc && exec "$@"';
  return ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder];
}

/** Whether this system has such private mounts. Nothing can install them. */
export function hasPrivateMounts() {
  const [program, ...args] = withEtc(join(root, "scripts"));
  return spawnSync(program, [...args, "true"], { stdio: "ignore" }).status === 0;
}
