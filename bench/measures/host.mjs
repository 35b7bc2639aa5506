// What reins costs its host. Stand-in agents make the load, and each figure comes from a fresh process.
import { interleaved, probe } from "../method.mjs";

const consume = (...args) => probe("probes/consume.mjs", ...args.map(String));
const all = (...args) =>
  Object.fromEntries(["floor", "reins", "sdk"].map((name) => [name, () => consume(name, ...args)]));
const counted = (count) => count.toLocaleString("en-US");

export async function loading(report) {
  const cpuOf =
    (...args) =>
    () =>
      probe("--require", "./probes/cpu-at-exit.cjs", ...args);
  const importing = (name) => cpuOf("--input-type=module", "-e", `import "${name}"`);
  const cpu = await interleaved(31, {
    bare: cpuOf("--input-type=module", "-e", ""),
    reins: importing("../dist/index.js"),
    version: cpuOf("../dist/cli/bin.js", "--version"),
    claude: importing("@anthropic-ai/claude-agent-sdk"),
    codex: importing("@openai/codex-sdk"),
  });
  report('import "reins": CPU, times bare node', cpu.ratio("reins", "bare"), "×", 1.4);
  report("reins --version", cpu.ratio("version", "bare"), "×", 1.6);
  report("import of the Claude SDK", cpu.ratio("claude", "bare"), "×");
  report("import of the Codex SDK", cpu.ratio("codex", "bare"), "×");
}

export async function decoding(report) {
  for (const [count, bytes, rounds, target] of [
    [300_000, 12, 21, 1.4],
    [3_000_000, 12, 3, 1.4],
    [2000, 200_000, 21, 1.15],
    [20_000, 200_000, 3, 1.15],
  ]) {
    const cpu = await interleaved(rounds, all(count, bytes));
    report(
      `${counted(count)} deltas of ${counted(bytes)} bytes: CPU, times the floor`,
      cpu.ratio("reins", "floor"),
      "×",
      target,
    );
    report("  the Claude SDK", cpu.ratio("sdk", "floor"), "×");
  }
  // Ten times 64 MB would be over the limit for a frame.
  for (const megabytes of [6.4, 64, 250]) {
    const { reins } = await interleaved(3, { reins: () => consume("reins", 1, megabytes * 1e6) });
    report(`one line of ${megabytes} MB: CPU for each MB`, reins / megabytes, "ms");
  }
}

export async function memory(report) {
  for (const count of [1e6, 1e7])
    report(`a stall of 5 s under ${counted(count)} deltas: growth`, await consume("reins", count, 12, 5000), "MB", 32);
  // This stall pauses nothing, and any parsing at full speed grows V8's young generation to 32 MB.
  const stalled = (name) => () => consume(name, 1e7, 12, 5000);
  const { reader, drained } = await interleaved(5, { reader: stalled("reader"), drained: stalled("drained") });
  report("  a reader from turn.events(), under 10,000,000", reader, "MB");
  report("    the floor, which parses at full speed and keeps nothing", drained, "MB");
  report("    the reader, above the floor", reader - drained, "MB", 32);
  report("  the Claude SDK, under 1,000,000", await consume("sdk", 1e6, 12, 5000), "MB");
  const hold = (...args) => probe("--expose-gc", "probes/hold.mjs", ...args.map(String));
  for (const count of [200, 2000]) {
    const { kilobytes, ms, closeMs } = await hold("sessions", count);
    report(`${counted(count)} open sessions: memory for each`, kilobytes / 1024, "MB", 0.5);
    report("  time to open each", ms, "ms");
    report("  time to close each", closeMs, "ms");
  }
  for (const count of [2000, 20_000]) {
    const { kilobytes, ms } = await hold("turns", count);
    report(`${counted(count)} turns on one session: heap growth in all`, (kilobytes * count) / 1024, "MB", 1);
    report("  time for each", ms, "ms");
  }
}

export async function batches(report) {
  for (const count of [1000, 10_000, 100_000]) {
    const { ms, megabytes } = await probe("--expose-gc", "probes/batch.mjs", String(count));
    report(`${counted(count)} jobs on the fake agent: time for each`, ms, "ms", 5);
    report("  heap growth from the first tenth to the last job, for each job", (megabytes * 1024) / count, "kB", 1);
  }
}
