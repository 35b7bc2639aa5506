import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const here = (name) => fileURLToPath(new URL(name, import.meta.url));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/**
 * Runs the contenders in turn, round after round. Gives each one's median, and `ratio`: the median of the rounds' ratios.
 * A shared machine has slow spells, and a ratio of two medians can take one from a slow spell and one from a fast one.
 */
export async function interleaved(rounds, contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, run] of Object.entries(contenders)) samples[name].push(await run());
  return {
    ...Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)])),
    ratio: (name, base) => median(samples[name].map((value, round) => value / samples[base][round])),
  };
}

/** Runs Node in a fresh process, and gives the JSON that it prints last. */
export async function probe(...args) {
  const options = { cwd: here("."), env: { PATH: process.env.PATH.replace(/^[^:]*:/, "") } };
  const { stdout } = await promisify(execFile)(process.execPath, args, options);
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
