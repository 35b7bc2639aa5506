import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { DriverOptions, Host } from "../../../driver/contract.ts";
import { sessionNotFound } from "../../../driver/kit/failures.ts";
import { recordsIn } from "../../../driver/past/files.ts";
import { isObject } from "../../../support/json.ts";
import { startFailed } from "../../../support/problems.ts";
import { chatOf } from "./store.ts";

/** Gemini CLI has no fork, so its chat file is copied under a new id, up to the prompt at `history.cut`. Gives that id. */
export async function copyChat(id: string, options: DriverOptions, host: Host): Promise<string> {
  const reader = { ...options, signal: host.signal, warn: host.events.warn };
  const source = await chatOf(reader, id);
  if (source === undefined) throw sessionNotFound(id, options.cwd);
  const [sessionId, now, cut] = [randomUUID(), new Date().toISOString(), options.history?.cut];

  async function* lines(path: string): AsyncGenerator<string> {
    for await (const record of recordsIn(path, reader)) {
      if (cut !== undefined && record.id === cut) return;
      for (const fields of [record, record.$set])
        if (isObject(fields) && "sessionId" in fields) fields.sessionId = sessionId;
      yield `${JSON.stringify(record)}\n`;
    }
    if (cut !== undefined) throw startFailed(`The session ${id} has no place to fork at there. Choose another turn.`);
  }

  const target = join(dirname(source), `session-${now.slice(0, 16).replace(":", "-")}-${sessionId.slice(0, 8)}.jsonl`);
  const draft = `${target}.draft`;
  try {
    await pipeline(lines(source), createWriteStream(draft, { flags: "wx", mode: 0o600 }));
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
  return sessionId;
}
