// bubblewrap needs half a millisecond for each mount, and a home folder alone can have hundreds. So a view is built once,
// in a folder of a mount namespace that the holder keeps, and each command gets a copy of that folder as its root.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readSync } from "node:fs";
import type { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { unsupported } from "../../support/problems.ts";
import type { View } from "../view.ts";
import type { Holder } from "./holder.ts";
import { type Blanks, type Blueprint, blueprintOf, missingIn } from "./mounts.ts";

/** A file may be replaced while its mount is being made. */
const ATTEMPTS = 3;
/** A command can stop the builder with a signal. */
const BUILD_MS = 30_000;
/** It lives until its input closes. */
const BUILDER = "echo $$; read -r _; exit 0";

export interface BuildingSite {
  holder: Holder;
  /** The words that run bubblewrap inside the holder's namespaces. */
  bubblewrap: readonly string[];
  bash: string;
  top: string;
  blanks: Blanks;
  signal: AbortSignal;
}

/** Reads an open mountinfo from its start. The descriptor stays good after its process has ended. */
function tableIn(descriptor: number): string {
  const chunks: Buffer[] = [];
  for (let position = 0; ; ) {
    const chunk = Buffer.allocUnsafe(16_384);
    const length = readSync(descriptor, chunk, { position });
    if (length === 0) return Buffer.concat(chunks).toString();
    chunks.push(chunk.subarray(0, length));
    position += length;
  }
}

function failureFrom(stderr: string, top: string): Error {
  const cause = stderr.replaceAll(top, "").trim() || "bubblewrap was stopped.";
  return unsupported(
    process.getuid?.() === 0 && /Can't (find|mkdir|create|open).*Permission denied/.test(cause)
      ? `${cause}\nRoot has no special rights in the sandbox. Run reins as the owner of that folder.`
      : `The sandbox cannot make its mounts: ${cause}\nIt needs bubblewrap 0.5 or later, and nested user namespaces.`,
  );
}

export class KeptView {
  readonly #site: BuildingSite;
  #built: { key: string; descriptor: number; table: string } | undefined;

  constructor(site: BuildingSite) {
    this.#site = site;
  }

  /** Calls must take turns. */
  async show(view: View): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const blueprint = blueprintOf(view, this.#site.top, this.#site.blanks);
      // The kernel drops a mount whose place is removed from outside, and moves one whose place is renamed. The table
      // shows both, and a disk that has been mounted since.
      if (this.#built?.key === blueprint.key && tableIn(this.#built.descriptor) === this.#built.table) return;
      try {
        return await this.#build(blueprint);
      } catch (error) {
        if (attempt === ATTEMPTS || this.#site.signal.aborted) throw error;
      }
    }
  }

  close(): void {
    if (this.#built !== undefined) closeSync(this.#built.descriptor);
    this.#built = undefined;
  }

  async #build({ args, points, key }: Blueprint): Promise<void> {
    const { holder, bubblewrap, bash, top, signal } = this.#site;
    const [program = "", ...words] = [...bubblewrap, "--dev-bind", "/", "/", "--args", "3", "--", bash, "-c", BUILDER];
    const builder = spawn(program, words, {
      cwd: "/",
      env: {},
      stdio: ["pipe", "pipe", "pipe", "pipe"],
      detached: true,
      signal,
      timeout: BUILD_MS,
      killSignal: "SIGKILL",
    });
    const ended = Promise.all([once(builder, "close"), text(builder.stderr)]);
    (builder.stdio[3] as Writable).on("error", () => {}).end(`${args.join("\0")}\0`);
    let descriptor: number | undefined;
    try {
      const started = await Promise.race([once(builder.stdout, "data"), ended.then(() => undefined)]);
      if (started !== undefined) {
        const id = Number(started[0]);
        descriptor = openSync(`${holder.processes}/${id}/mountinfo`, "r");
        await holder.grasp(id);
        builder.stdin.destroy();
      }
      // A command could have killed the builder, and given its id to a process with mounts of its own making.
      const [[status], stderr] = await ended;
      if (status !== 0 || descriptor === undefined) throw failureFrom(stderr, top);
      const table = tableIn(descriptor);
      const missing = missingIn(table, points);
      if (missing !== undefined)
        throw new Error(`${missing.slice(top.length) || "/"} cannot be mounted. Another program may be replacing it`);
      await holder.adopt();
      this.close();
      [this.#built, descriptor] = [{ key, descriptor, table }, undefined];
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
      builder.stdin.destroy();
      await ended.catch(() => {});
    }
  }
}
