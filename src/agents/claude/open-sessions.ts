import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { DriverOptions } from "../../driver/contract.ts";
import { obj, parseObject } from "../../support/json.ts";

/** Claude Code keeps a file for each of its processes (seen in 2.1.358). Its start time is Linux's. */
export async function writersOf(
  sessionId: string,
  { env, home }: DriverOptions,
): Promise<{ pid: number; startedAt: number }[]> {
  const folder = join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "sessions");
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^\d+\.json$/.test(name));
  const texts = await Promise.all(names.map((name) => readFile(join(folder, name), "utf8").catch(() => "")));
  return texts
    .map((text) => obj(parseObject(text)))
    .flatMap((one) => (one.sessionId === sessionId ? { pid: Number(one.pid), startedAt: Number(one.procStart) } : []));
}
