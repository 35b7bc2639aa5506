import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { ask, ReinsError } from "../../src/index.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";

test("an error carries each problem, and the option that it is about", async () => {
  const { problems, message } = await failureOf(ask("Go.", { agent: "fake", effort: "lots", fork: true }));
  expect(problems.map(({ option }) => option)).toEqual(["effort", "fork"]);
  expect(message).toBe(`2 problems:\n  - ${problems[0].message}\n  - ${problems[1].message}`);
});

test("the command line calls its own options by their flags, and leaves a provider's words alone", async () => {
  const steps = [{ error: { status: 404, message: 'model: the field "model" names nothing' } }];
  const cwd = scratch({ "script.json": { formatVersion: 1, steps } });
  const { stderr } = await reins(["ask", "--script", "script.json", "Go."], { cwd, env: {} }).done;
  expect(stderr).toContain('model: the field "model" names nothing. Check the --model option.');
});

test("an error from another copy of the package is a ReinsError, and a subclass still tells its own", async () => {
  const other = await import(pathToFileURL(join(root, "dist/index.js")).href);
  class Own extends ReinsError {}
  const errors = [new other.ReinsError("auth", "No."), new Own("auth", "No."), new Error("No."), undefined];
  expect(other.ReinsError).not.toBe(ReinsError);
  expect(errors.map((error) => [error instanceof ReinsError, error instanceof Own])).toEqual([
    [true, false],
    [true, true],
    [false, false],
    [false, false],
  ]);
});
