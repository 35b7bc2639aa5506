import { createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { JobRecord } from "../../core/entries/batch.ts";
import type { Secrets } from "../../session/events/secrets.ts";
import { bytesOf, type Git } from "./git.ts";

const MOST_KEPT_CHARACTERS = 200_000;
/** The user's settings must not change the form. */
const PLAIN = "--no-color --no-ext-diff --no-textconv --no-relative --submodule=short --src-prefix=a/ --dst-prefix=b/";

async function beginningOf(stream: Readable): Promise<string> {
  let text = "";
  for await (const chunk of stream.setEncoding("utf8")) if (text.length <= MOST_KEPT_CHARACTERS) text += chunk;
  return text.length > MOST_KEPT_CHARACTERS
    ? `${text.slice(0, text.lastIndexOf("\n", MOST_KEPT_CHARACTERS) + 1)}…`
    : text.replace(/\n$/, "");
}

async function* masked(output: Readable, secrets: Secrets): AsyncGenerator<Buffer> {
  let rest = "";
  for await (const chunk of output.setEncoding("latin1")) {
    const text = rest + chunk;
    const length = secrets.safeLength(text);
    yield bytesOf(secrets.mask(text.slice(0, length)));
    rest = text.slice(length);
  }
  yield bytesOf(secrets.mask(rest));
}

/** Writes all that HEAD has changed since `base` to a file, and gives its beginning and its size. */
export async function saveDiff(
  git: Git,
  base: string,
  path: string,
  secrets: Secrets,
): Promise<{ diff: string; diffstat: NonNullable<JobRecord["diffstat"]> }> {
  const from = (await git.ask("merge-base", base, "HEAD")) ?? base;
  const command = (...flags: string[]): string[] => ["diff", ...PLAIN.split(" "), ...flags, from, "HEAD", "--"];
  const save = (output: Readable): Promise<void> =>
    pipeline(masked(output, secrets), createWriteStream(`${path}.new`, { mode: 0o600 }));
  const [diff, counts] = await Promise.all([
    git.call(command(), { read: beginningOf }),
    git.run(...command("--numstat")),
    git.call(command("--binary"), { read: save }),
  ]);
  await rename(`${path}.new`, path);
  const rows = counts === "" ? [] : counts.split("\n").map((line) => line.split("\t"));
  // A binary file has a dash for each count.
  const sum = (column: number): number => rows.reduce((total, row) => total + (Number(row[column]) || 0), 0);
  return { diff, diffstat: { files: rows.length, insertions: sum(0), deletions: sum(1) } };
}
