// What it costs to list many stored sessions, and to read a long one.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { here, interleaved, probe, timed } from "../method.mjs";

const idOf = (number) => `${String(number).padStart(8, "0")}-52d4-4c0a-9a57-3f1d2e8c7b90`;

/** Writes a session of Claude Code in which each turn runs a command that prints 10 kB. */
function writeSession(path, cwd, turns) {
  const stdout = "A line that a command has printed, of fifty bytes\n".repeat(200);
  for (let turn = 0; turn < turns; turn++) {
    const id = `call-${turn}`;
    const records = [
      ["user", `Do step ${turn}.`],
      ["assistant", [{ type: "tool_use", id, name: "Bash", input: { command: "npm test" } }]],
      ["user", [{ type: "tool_result", tool_use_id: id, content: stdout }], { stdout }],
      ["assistant", [{ type: "text", text: "Done." }]],
    ].map(([type, content, toolUseResult], step) => {
      const number = turn * 4 + step;
      const links = { uuid: idOf(number), parentUuid: number === 0 ? null : idOf(number - 1) };
      return `${JSON.stringify({ type, cwd, ...links, message: { id: links.uuid, content }, toolUseResult })}\n`;
    });
    appendFileSync(path, records.join(""));
  }
}

export async function sessions(report) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "bench-")));
  function account(count, turns) {
    const home = join(cwd, `home-${count}`);
    const folder = join(home, ".claude", "projects", cwd.replace(/[^A-Za-z0-9]/g, "-"));
    mkdirSync(folder, { recursive: true });
    for (let number = 0; number < count; number++) writeSession(join(folder, `${idOf(number)}.jsonl`), cwd, turns);
    return { home, megabytes: statSync(join(folder, `${idOf(0)}.jsonl`)).size / 1e6 };
  }
  function listing(count) {
    const args = [here("../dist/cli/bin.js"), "sessions", "list", "--agent=claude", "--limit=20", "--json"];
    const options = { cwd, env: { HOME: account(count, 10).home } };
    return () =>
      timed(async () => {
        const { stdout } = await promisify(execFile)(process.execPath, args, options);
        if (JSON.parse(stdout).length !== Math.min(count, 20)) throw new Error(`It listed: ${stdout}`);
      });
  }
  try {
    const ms = await interleaved(11, { few: listing(10), many: listing(1000) });
    report("listing 10 sessions of Claude Code, start-up included", ms.few, "ms");
    report("listing the newest 20 of 1,000, times that", ms.ratio("many", "few"), "x", 3);
    const { home, megabytes } = account(1, 15_000);
    const read = await probe("probes/read-session.mjs", home, cwd);
    if (read.turns !== 15_000) throw new Error(`It read ${read.turns} turns.`);
    report(`reading a session of ${Math.round(megabytes)} MB`, read.ms, "ms");
    report("the peak memory of that process", read.peakMegabytes, "MB");
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
