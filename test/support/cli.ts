import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { spawn as spawnInTerminal } from "@lydell/node-pty";
import { onTestFinished } from "vitest";
import { scratch, until } from "./bench.ts";

export const BIN = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));

const OFFLINE = { REINS_OFFLINE: "1" };

/** Starts a program with only the given environment. `done` resolves with its exit code and output. */
export function launch(command, args, { env, cwd, input }) {
  const child = spawn(command, args, {
    env: { ...OFFLINE, ...env },
    cwd,
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin?.on("error", () => {}).end(input);
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  return { child, seen, done: once(child, "close").then(([code]) => ({ code, ...seen })) };
}

export const reins = (args, options) => launch(process.execPath, [BIN, ...args], options);

/** A folder for `PATH`, in which `reins` is the built command. */
export const commandFolder = () => scratch({ reins: `#!/bin/sh\nexec '${process.execPath}' '${BIN}' "$@"\n` });

/** Runs a shell line in a pseudo-terminal, in which `reins` is the built command. */
export function terminal(line, { env, cwd }) {
  const options = { cwd, cols: 120, rows: 80, env: { ...OFFLINE, ...env, PATH: `${commandFolder()}:${env.PATH}` } };
  const shell = spawnInTerminal("/bin/sh", ["-c", `trap : INT; ${line}; echo "exit $?"; read _`], options);
  onTestFinished(() => shell.kill());
  let written = "";
  shell.onData((text) => {
    written += text;
  });
  const text = () => stripVTControlCharacters(written);
  return {
    text,
    raw: () => written,
    type: (keys) => shell.write(keys),
    shows: (pattern) => until(() => pattern.test(text())),
  };
}

/** Runs Node to its end, and also gives the URLs of the modules that it loaded. */
export async function loadedBy(args, place) {
  const folder = scratch({
    "log.mjs": `import { appendFileSync } from "node:fs";
      export function load(url, context, next) { appendFileSync(new URL("loaded", import.meta.url), url + "\\n"); return next(url, context); }`,
    "register.mjs": 'import { register } from "node:module"; register("./log.mjs", import.meta.url);',
  });
  const { code } = await launch(process.execPath, ["--import", join(folder, "register.mjs"), ...args], place).done;
  return { code, loaded: readFileSync(join(folder, "loaded"), "utf8") };
}
