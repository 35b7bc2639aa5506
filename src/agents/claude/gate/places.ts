import { basename, dirname, isAbsolute, join } from "node:path";
import type { DriverOptions, Host } from "../../../driver/contract.ts";
import type { OwnPlace } from "../../../driver/events.ts";
import { type JsonObject, obj, str } from "../../../support/json.ts";

/** Names the places outside the project to which Claude Code sends its model (seen in 2.1.358). */
export class OwnPlaces {
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #uses = new Map<string, OwnPlace["use"]>();
  #sessionId: string | undefined;

  constructor(options: DriverOptions, host: Host) {
    this.#options = options;
    this.#host = host;
  }

  add(path: string | undefined, use: OwnPlace["use"]): void {
    if (path === undefined || !isAbsolute(path) || this.#uses.get(path) === use) return;
    this.#uses.set(path, use);
    this.#host.events.emit({ type: "own_place", path, use });
  }

  /** Takes the input of a hook, which says where the session is kept. */
  addSession(input: JsonObject): void {
    const [id, transcript] = [str(input.session_id), str(input.transcript_path)];
    if (!id || !transcript) return;
    this.#sessionId = id;
    const { env, history } = this.#options;
    const project = dirname(transcript);
    const temporary = join(
      this.#host.sandbox?.shared || env.CLAUDE_CODE_TMPDIR || env.TMPDIR || "/tmp",
      `claude-${process.getuid?.() ?? 0}`,
    );
    // A fork's history points at the files of the session that it copies.
    for (const one of [id, ...(history?.id?.match(/^[\da-f-]{36}$/i) ?? [])]) {
      this.add(join(project, one), "read");
      this.add(join(temporary, basename(project), one, "tasks"), "read");
    }
    this.add(str(input.scratchpad_dir), "scratch");
    // A skill's text refers to the files beside it.
    this.add(join(dirname(dirname(project)), "skills"), "read");
  }

  /**
   * Takes a tool's structured result, for a session whose files lie elsewhere, as after a resume from another folder.
   * A server can shape its tool's result, so only a folder that bears the session's id counts.
   */
  addResult(detail: unknown): void {
    const { persistedOutputPath, backgroundOutputPath, outputFile } = obj(detail);
    const path = str(persistedOutputPath ?? backgroundOutputPath ?? outputFile);
    const folder = path && dirname(join(path));
    if (folder && basename(dirname(folder)) === this.#sessionId) this.add(folder, "read");
  }
}
