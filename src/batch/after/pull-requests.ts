import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { ReinsError } from "../../core/errors.ts";
import type { Environment } from "../../process/environment.ts";
import { messageOf } from "../../support/errors.ts";
import { UNPLACED } from "../git/git.ts";

const TIMEOUT_MS = 5 * 60_000;
/** GitHub takes a title of 256 characters, and a text of 65,536. */
const [MOST_TITLE, MOST_BODY] = [250, 60_000];

export class ForgeError extends Error {}

export interface Proposal {
  /** The address of the repository that has the branch. */
  repo: string;
  /** Where gh runs. */
  cwd: string;
  branch: string;
  base: string | undefined;
  title: string;
  body: string;
}

const cut = (words: string, most: number): string =>
  (words.length > most ? `${words.slice(0, most)}…` : words).replaceAll("\0", "").toWellFormed();

/** Opens pull requests through GitHub's `gh`. Each value is joined to its flag, so that none can be taken for one. */
export class Forge {
  readonly #env: NodeJS.ProcessEnv;
  readonly #bodyFile: string;

  constructor(env: Environment, bodyFile: string) {
    this.#env = { ...env, ...UNPLACED, GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
    this.#bodyFile = bodyFile;
  }

  async assertInstalled(): Promise<void> {
    await this.#run(".", "--version").catch((cause: unknown) => {
      const message = `Pull requests need GitHub's gh on PATH. Install it, and run: gh auth login. ${messageOf(cause)}`;
      throw new ReinsError("binary_not_found", message, { cause });
    });
  }

  /** The address of the branch's pull request, also of a closed one: somebody has decided on that. */
  async find({ repo, cwd, branch }: Proposal): Promise<string | undefined> {
    const listed = await this.#run(
      cwd,
      "pr",
      "list",
      `--repo=${repo}`,
      `--head=${branch}`,
      "--state=all",
      "--json=url",
    );
    return /"url":\s*"([^"]+)"/.exec(listed)?.[1];
  }

  async open({ repo, cwd, branch, base, title, body }: Proposal, isDraft: boolean): Promise<string> {
    writeFileSync(this.#bodyFile, cut(body, MOST_BODY));
    const flags = [
      `--repo=${repo}`,
      `--head=${branch}`,
      `--title=${cut(title, MOST_TITLE)}`,
      `--body-file=${this.#bodyFile}`,
    ];
    const more = [...(base === undefined ? [] : [`--base=${base}`]), ...(isDraft ? ["--draft"] : [])];
    return (await this.#run(cwd, "pr", "create", ...flags, ...more)).trim().split("\n").at(-1) ?? "";
  }

  /** Ctrl-C does not reach it, so that a request is never left in doubt. */
  async #run(cwd: string, ...args: string[]): Promise<string> {
    const options = { cwd, env: this.#env, detached: true, windowsHide: true, timeout: TIMEOUT_MS };
    const child = spawn("gh", args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const [[code], output, errors] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
    if (code === 0) return output;
    throw new ForgeError(`gh ${args.slice(0, 2).join(" ")} failed: ${errors.trim().slice(-2000)}`);
  }
}
