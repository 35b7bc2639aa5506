import { lstatSync, readdirSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";

/** A `hidden` place looks empty, and a `denied` one cannot be opened. */
export type Access = "write" | "read" | "hidden" | "denied";

/** How one path, and all below it that has no mount of its own, looks from inside a sandbox. */
export interface Mount {
  path: string;
  access: Access;
  /** What is shown there in its place. */
  source?: string | undefined;
  /** For a denial of a file tool: why the mount is there. */
  why?: string | undefined;
}

export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The disk as a sandbox shows it. Commands get it as mounts, and the gate holds file tools to it. All paths are real. */
export class View {
  readonly #mounts = new Map<string, Mount>([["/", { path: "/", access: "read" }]]);

  /** Outer mounts come first. */
  get mounts(): Mount[] {
    return [...this.#mounts.values()].sort((a, b) => a.path.length - b.path.length);
  }

  /** The innermost mount that holds a path. */
  at(path: string): Mount {
    return this.#mounts.get(path) ?? this.at(dirname(path));
  }

  /** What may be done with the real file at a path. */
  access(path: string): Access {
    const { access, source } = this.at(path);
    return source === undefined ? access : "hidden";
  }

  has(path: string): boolean {
    return this.#mounts.has(path);
  }

  set(mount: Mount): void {
    this.#mounts.set(mount.path, mount);
  }

  below(folder: string): Mount[] {
    const start = folder === "/" ? folder : `${folder}/`;
    return [...this.#mounts.values()].filter(({ path }) => path !== folder && path.startsWith(start));
  }

  /** Sets a mount that nothing below it outranks. */
  cover(mount: Mount): void {
    for (const { path } of this.below(mount.path)) this.#mounts.delete(path);
    this.set(mount);
  }

  /** Makes a place read-only, and all that is writable in it. */
  protect(path: string, why: string): void {
    for (const mount of this.below(path))
      if (this.access(mount.path) === "write") this.set({ ...mount, access: "read", why });
    if (this.access(path) === "write") this.set({ path, access: "read", why });
  }

  /** A mount cannot be renamed, but a writable folder above it could be, and would carry it away. So each is a mount too. */
  pin(): void {
    for (const { path } of this.mounts) {
      for (let folder = dirname(path); !this.#mounts.has(folder); folder = dirname(folder)) {
        const { access, source, path: outer } = this.at(folder);
        if (access !== "write") break;
        if (source === undefined) this.set({ path: folder, access });
        else if (dirname(folder) === outer) this.set({ path: folder, access: "hidden" });
      }
    }
  }
}
