import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { formatTape, readTape } from "../../src/cassettes/tape.ts";
import { scratch } from "./bench.ts";

/** One for each transport. Gemini CLI stands for ACP. */
export const TAPED_AGENTS = ["claude", "codex", "opencode", "copilot", "pi", "gemini"];

/** A recording of the EVENTFUL turn on the real CLI, with the vendor's own prose taken out. */
export const stored = (agent) =>
  fileURLToPath(new URL(`../fixtures/formats/cassette-1-${agent}.jsonl`, import.meta.url));

/**
 * A copy of that cassette in which the agent misbehaves. `change` gets the entries up to the first text of the turn,
 * the rest, and a function that makes an entry of one more frame.
 */
export function tampered(agent, change) {
  const { entries } = readTape(stored(agent));
  const at = entries.findIndex(({ value }) => JSON.stringify(value).includes("Looking."));
  const frame = (value) => ({ ...entries[at], value });
  const changed = change(entries.slice(0, at + 1), entries.slice(at + 1, -1), frame);
  return join(scratch({ file: formatTape(agent, [...changed, entries.at(-1)], 1) }), "file");
}
