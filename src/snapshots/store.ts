import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { followLinks } from "../files/links.ts";
import { invalidFile } from "../files/read-text.ts";
import { stateFolder } from "../files/state-folder.ts";
import { isInside } from "../policy/paths.ts";
import { systemTable } from "../process/process-table.ts";
import { asReinsError } from "../support/errors.ts";
import { parseObject } from "../support/json.ts";
import { lock } from "../vendored/proper-lockfile.ts";
import { writeFileAtomicSync } from "../vendored/write-file-atomic.ts";
import { FORMAT_VERSION, type Snapshot, type TurnRecord } from "./format.ts";
import { type Git, gitIn } from "./git.ts";

/** Files are stored byte for byte, whatever the folder's .gitattributes say. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding diff=stored\n";
const CONFIG = `[core]\n${["repositoryformatversion = 0", "filemode = true", "compression = 1", "protectNTFS = false", "protectHFS = false", "precomposeUnicode = false"].join("\n")}\n`;
const STALE_LOCK_MS = 8000;

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 24);
const storesFolder = (): string => join(stateFolder({ env: process.env, home: homedir() }), "snapshots");

export const isRunning = ({ endedAt, owner }: TurnRecord): boolean =>
  endedAt === undefined && owner.startedAt !== undefined && systemTable.get(owner.pid)?.startedAt === owner.startedAt;

/** The snapshots of one folder, and the records of its turns. Nothing in it is changed without its lock. */
export class Store {
  /** The real path of the folder that is recorded. */
  readonly folder: string;
  readonly path: string;

  constructor(folder: string) {
    this.folder = folder;
    this.path = join(storesFolder(), digest(folder));
  }

  /** Every store, by what it says of itself. */
  static all(): Store[] {
    const paths = existsSync(storesFolder())
      ? readdirSync(storesFolder()).map((name) => join(storesFolder(), name, "store.json"))
      : [];
    const folders = paths.filter(existsSync).map((path) => parseObject(readFileSync(path, "utf8"))?.folder);
    return folders.flatMap((folder) => (typeof folder === "string" ? new Store(folder) : []));
  }

  get exists(): boolean {
    return existsSync(join(this.path, "store.json"));
  }

  /** Why this folder cannot be recorded, if it cannot. */
  objection(homes: readonly string[]): string | undefined {
    const held = [homedir(), ...homes].map(followLinks).find((home) => isInside(home, this.folder));
    if (this.folder === dirname(this.folder) || held !== undefined) return "it is a home folder, or holds one";
    return isInside(followLinks(this.path), this.folder) ? `the store, ${this.path}, is inside it` : undefined;
  }

  /** Git for the store, with none of the user's settings. */
  git(signal?: AbortSignal): Git {
    const env = { PATH: process.env.PATH ?? "", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null", LC_ALL: "C" };
    return gitIn(this.folder, { ...env, ...this.placing }, signal);
  }

  get placing(): Record<string, string> {
    return { GIT_DIR: join(this.path, "git"), GIT_WORK_TREE: this.folder };
  }

  /** Runs `work` while no other session or command uses the store. The store is made if it is missing. */
  async locked<Value>(work: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      const release = await this.#lock(signal);
      try {
        this.#prepare();
        return await work();
      } finally {
        await release().catch(() => {});
      }
    } catch (error) {
      throw asReinsError(error, "snapshot_failed", `The snapshots of ${this.folder} cannot be used`);
    }
  }

  read<Value>(name: string): Value | undefined {
    const path = join(this.path, `${name}.json`);
    if (!existsSync(path)) return undefined;
    const value = parseObject(readFileSync(path, "utf8"));
    if (value === undefined) throw invalidFile(path, ` is damaged. To start afresh, remove ${this.path}.`);
    return value as Value;
  }

  write(name: string, value: object, durable = true): void {
    writeFileAtomicSync(join(this.path, `${name}.json`), JSON.stringify(value), { mode: 0o600, fsync: durable });
  }

  /** The names of the JSON files in one of its folders. */
  list(kind: "turns" | "snapshots"): string[] {
    const names = existsSync(join(this.path, kind)) ? readdirSync(join(this.path, kind)) : [];
    return names.flatMap((name) => (name.endsWith(".json") ? name.slice(0, -5) : []));
  }

  remove(name: string): void {
    rmSync(join(this.path, `${name}.json`), { force: true });
  }

  /** The oldest first. */
  records(): TurnRecord[] {
    return this.list("turns")
      .flatMap((id) => this.read<TurnRecord>(`turns/${id}`) ?? [])
      .sort((a, b) => a.startedAt - b.startedAt);
  }

  save(record: TurnRecord): void {
    this.write(`turns/${record.turnId}`, record);
  }

  snapshot(name: string): Snapshot {
    const snapshot = this.read<Snapshot>(`snapshots/${name}`);
    if (snapshot === undefined) throw invalidFile(this.path, " lacks a snapshot. To start afresh, remove it.");
    return snapshot;
  }

  /** Returns its name, which is the same for the same content. */
  keep(snapshot: Snapshot): string {
    const name = digest(JSON.stringify(snapshot));
    if (!existsSync(join(this.path, "snapshots", `${name}.json`))) this.write(`snapshots/${name}`, snapshot);
    return name;
  }

  async #lock(signal: AbortSignal | undefined): Promise<() => Promise<void>> {
    // Its own default, on losing the lock, is to throw where nobody can catch it.
    const options = {
      lockfilePath: join(this.path, "lock"),
      stale: STALE_LOCK_MS,
      update: 1000,
      onCompromised: () => {},
    };
    for (;;) {
      try {
        return await lock(this.path, options);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
        await delay(20 + Math.random() * 30, undefined, { signal });
      }
    }
  }

  #prepare(): void {
    const formatVersion = this.read<{ formatVersion: unknown }>("store")?.formatVersion ?? FORMAT_VERSION;
    if (formatVersion !== FORMAT_VERSION)
      throw invalidFile(
        this.path,
        ` has format version ${formatVersion}, and this reins reads ${FORMAT_VERSION}. Update reins.`,
      );
    // A copy of a store may have lost its empty folders.
    for (const name of ["git/objects", "git/refs", "git/info", "turns", "snapshots"])
      mkdirSync(join(this.path, name), { recursive: true });
    if (this.exists) return;
    const files = { HEAD: "ref: refs/heads/none\n", config: CONFIG, "info/attributes": ATTRIBUTES };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.path, "git", name), text);
    this.write("store", { formatVersion, folder: this.folder });
  }
}
