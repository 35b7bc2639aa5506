import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { startSession } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { collect, scratch } from "./bench.ts";

/** All that is in a folder, by its bytes: each name, kind, mode and content. It uses no git. */
export function treeOf(folder, at = "") {
  const path = (name) => Buffer.concat([Buffer.from(folder), Buffer.from(name, "latin1")]);
  const entries = readdirSync(path(at), "latin1")
    .sort()
    .flatMap((entry) => {
      const name = `${at}/${entry}`;
      const stats = lstatSync(path(name));
      if (stats.isSymbolicLink()) return [[name, `-> ${readlinkSync(path(name), "latin1")}`]];
      if (stats.isDirectory()) return [[name, "folder"], ...Object.entries(treeOf(folder, name))];
      const content = stats.isFile()
        ? createHash("sha1")
            .update(readFileSync(path(name)))
            .digest("hex")
        : "special";
      return [[name, `${(stats.mode & 0o7777).toString(8)} ${content}`]];
    });
  return Object.fromEntries(entries);
}

/** Keeps the stores, and the user's git settings, in a folder of this test's. Returns the variables for a command. */
export function ownState() {
  const env = { XDG_STATE_HOME: scratch(), HOME: scratch() };
  for (const [name, value] of Object.entries({ ...env, XDG_CONFIG_HOME: "" })) vi.stubEnv(name, value);
  return { ...env, PATH: process.env.PATH };
}

/** A session of the fake agent with snapshots. `run` plays shell lines and steps as one turn. */
export async function recorded(cwd, more = {}) {
  const fake = fakeAgent([]);
  const session = await startSession({
    ...fake.options,
    cwd,
    snapshots: true,
    permissions: { mode: "allow-all" },
    ...more,
  });
  onTestFinished(() => session.close());
  const send = (...steps) => {
    fake.play([...steps.map((step) => (typeof step === "string" ? { shell: step } : step)), { text: "Done." }]);
    return session.send("Go.");
  };
  async function run(...steps) {
    const turn = send(...steps);
    const { result, of } = await collect(turn);
    const failed = of("tool_result").find(({ isError }) => isError);
    if (failed && result.status === "completed") throw new Error(failed.output);
    return Object.assign(turn, {
      outcome: result,
      changed: result.changedFiles.map((path) => path.slice(cwd.length + 1)).sort(),
    });
  }
  return { fake, session, send, run };
}
