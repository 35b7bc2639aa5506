import { expect, test } from "vitest";
import { isAlive, until } from "../support/bench.ts";
import { launch } from "../support/cli.ts";
import { bystander } from "../support/processes.ts";

const built = (name) => new URL(`../../dist/process/${name}.js`, import.meta.url).href;

test("a host that is killed the moment its program has started leaves nothing", async () => {
  const host = `
    import { writeSync } from "node:fs";
    import { startOnPipes } from "${built("child")}";
    import { Supervisor } from "${built("supervisor")}";
    async function start(launch) {
      writeSync(1, String((await startOnPipes(launch)).pid));
      process.kill(process.pid, "SIGKILL");
    }
    const args = ["-e", "setTimeout(() => {}, 600_000)"];
    await new Supervisor().start({ binary: process.execPath, args, cwd: "/", env: {}, start });`;
  const stranger = bystander();
  const { stdout } = await launch(process.execPath, ["--input-type=module", "-e", host], { env: {} }).done;
  expect(stdout).toMatch(/^\d+$/);
  await until(() => !isAlive(Number(stdout)), 30_000);
  expect(isAlive(stranger)).toBe(true);
});
