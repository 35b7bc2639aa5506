import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ReinsError } from "../core/errors.ts";
import { messageOf } from "../support/errors.ts";
import { lock } from "../vendored/proper-lockfile.ts";
import { writeFileAtomicSync } from "../vendored/write-file-atomic.ts";
import { followLinks } from "./links.ts";
import { invalidFile, readText } from "./read-text.ts";

const MARK = "\ufeff";
/** An agent may keep its history in its settings file. */
export const MOST_SETTINGS_MEGABYTES = 256;
/** About half a minute in all. The lock of a process that died is taken over after ten seconds. */
const RETRIES = { retries: 300, minTimeout: 10, maxTimeout: 100, randomize: true };

/**
 * Changes a text file atomically, under the lock that Claude Code also takes. Its links, mode, owner and byte-order
 * mark stay. A file that does not exist reads as empty, and is made for this user alone.
 */
export async function editFile(path: string, change: (text: string) => string): Promise<void> {
  try {
    const target = followLinks(resolve(path));
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    // Its own default, on losing the lock, is to throw where nobody can catch it.
    const release = await lock(target, { realpath: false, retries: RETRIES, onCompromised: () => {} });
    try {
      const exists = existsSync(target);
      const before = exists ? readText(path, { mostMegabytes: MOST_SETTINGS_MEGABYTES, keepMark: true }) : "";
      const mark = before.startsWith(MARK) ? MARK : "";
      const after = mark + change(before.slice(mark.length));
      if (after === before) return;
      // The rename would replace a file that is read-only.
      if (exists) accessSync(target, constants.W_OK);
      writeFileAtomicSync(target, after, exists ? {} : { mode: 0o600 });
    } finally {
      await release();
    }
  } catch (error) {
    throw error instanceof ReinsError ? error : invalidFile(path, ` cannot be written: ${messageOf(error)}.`, error);
  }
}
