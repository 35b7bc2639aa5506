import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Sandbox } from "../core/types.ts";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { isInside } from "../policy/paths.ts";
import type { Policy } from "../policy/policy.ts";
import type { Environment } from "../process/environment.ts";
import { withNode } from "../process/node-programs.ts";
import { packageFolder } from "../process/own-runtime.ts";
import { emptySubmodules, gitFolders, gitSettings, withoutGitHooks } from "./git-places.ts";
import { hiddenPlaces, homesOf, SHOWN_AT_HOME, START_UP } from "./hidden.ts";
import { type Address, parseAddress } from "./hosts.ts";
import { NestedSettings } from "./settings-watch.ts";

/** The folders of a running sandbox. */
export interface Scratch {
  /** Its own files, and the two below. */
  control: string;
  /** What commands get as /tmp. */
  temporary: string;
  /** Written by the agent and its commands alike. */
  shared: string;
  /** The folders in `shared` that only the agent may write. */
  reserved: string[];
}

/** What a session's sandbox lets its commands and file tools reach. It starts nothing, so a replay has one too. */
export class Bounds {
  readonly policy: Policy;
  readonly hosts: Address[];
  readonly write: string[];
  readonly denyRead: string[];
  readonly passEnv: readonly string[];
  /** The project's folders and `write`: all that some mode lets be written. */
  readonly granted: string[];
  /** The environment as the caller gave it. */
  readonly env: Environment;
  /** The agent's. A program on its PATH runs outside the sandbox, so no folder there may be writable. */
  readonly agentEnv: Environment;
  readonly homes: string[];
  /** Where log-ins may be. These paths need not exist, and may be links. */
  readonly hidden: string[];
  /** Where git keeps the project's repositories. */
  readonly repositories: string[];
  /** The cleaned copies of git's settings files, by the file. */
  readonly withoutTokens: Map<string, string>;
  /** What commands cannot do without, wherever it lies: each path as it is spelt, and where it leads. */
  readonly needed: string[];
  readonly nested: NestedSettings;
  /** A repository that a command made in one of these would be used by every `git status` outside. */
  readonly emptySubmodules: string[];
  scratch: Scratch | undefined;
  readonly #startUp: string[];
  #firstSettings: Promise<string[]> | undefined;

  constructor(given: Sandbox, policy: Policy, places: Places, env: Environment, programs: readonly string[]) {
    const real = (path: string): string => followLinks(absolutePath(path, places));
    const bothWays = (paths: string[]): string[] => [...new Set([...paths, ...paths.map(real)])];
    const homes = homesOf(places.home);
    this.policy = policy;
    this.hosts = (given.hosts ?? []).flatMap((text) => parseAddress(text) ?? []);
    this.write = (given.write ?? []).map(real);
    this.denyRead = (given.denyRead ?? []).map(real);
    this.passEnv = given.passEnv ?? [];
    this.granted = [...policy.roots, ...this.write];
    this.homes = homes.map(real);
    this.hidden = hiddenPlaces(env, places.home);
    this.repositories = policy.roots.flatMap(gitFolders);
    this.nested = new NestedSettings(policy.roots);
    this.emptySubmodules = policy.roots.flatMap(emptySubmodules);

    const atHome = (names: string[]): string[] => this.homes.flatMap((home) => names.map((name) => join(home, name)));
    const git = gitSettings(this.repositories, this.homes);
    this.withoutTokens = git.withoutTokens;
    this.#startUp = bothWays([...atHome(START_UP), ...git.files]).filter((path) => this.mayBecomeWritable(path));

    const searched = env.PATH?.split(delimiter).filter(isAbsolute) ?? [];
    const PATH = searched.filter((folder) => !this.mayBecomeWritable(folder)).join(delimiter);
    this.env = env;
    this.agentEnv = { ...withNode(env.PATH === undefined ? env : { ...env, PATH }), ...withoutGitHooks(env) };
    const tools = [...searched, ...atHome(SHOWN_AT_HOME), ...programs, process.execPath];
    this.needed = bothWays([...homes, ...tools, ...this.repositories]);
  }

  /** The settings in the project when the session began. */
  firstSettings(): Promise<string[]> {
    this.#firstSettings ??= this.nested.below(this.policy.roots);
    return this.#firstSettings;
  }

  /** What hooks, shells and git load outside the sandbox, where a command could reach it. It need not exist. */
  get loadedOutside(): string[] {
    return [...this.policy.protectedFiles.filter((path) => this.mayBecomeWritable(path)), ...this.#startUp];
  }

  /** The folders that the next command may write. */
  get writable(): string[] {
    const { mode, roots, writePaths, deny } = this.policy;
    const narrowed = writePaths?.flatMap((path) =>
      roots.flatMap((root) => (isInside(root, path) ? root : isInside(path, root) ? path : [])),
    );
    const own = mode === "read-only" || deny.whole({ tool: "edit" }) ? [] : (narrowed ?? roots);
    // A command may have put a link in the place of one.
    return [...own, ...this.write].filter((path) => followLinks(path) === path);
  }

  isGranted(path: string): boolean {
    return this.granted.some((folder) => isInside(path, folder));
  }

  /** Whether a command could, in some mode, change what a path leads to. */
  mayBecomeWritable(path: string): boolean {
    return path !== dirname(path) && (this.isGranted(followLinks(path)) || this.mayBecomeWritable(dirname(path)));
  }

  /** The programs that run outside the sandbox, and that a command could change. */
  exposedPrograms(programs: readonly string[]): string[] {
    return [packageFolder() ?? process.argv[1] ?? process.execPath, ...programs].filter((path) =>
      this.mayBecomeWritable(path),
    );
  }
}
