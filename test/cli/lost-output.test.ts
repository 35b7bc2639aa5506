import { describe, expect, test } from "vitest";
import { scratch } from "../support/bench.ts";
import { commandFolder, launch } from "../support/cli.ts";
import { ODD_AGENT, oddEnv } from "../support/odd-agent.ts";

const script = (...steps) => ({ formatVersion: 1, steps });

/** Runs a shell line with the fake agent. */
function run(line, steps = [{ text: "Long. ".repeat(2000), times: "forever" }]) {
  const cwd = scratch({ "script.json": script(...steps), "jobs.jsonl": { prompt: "Go." } });
  const env = {
    ...oddEnv(),
    PATH: `${commandFolder()}:/usr/bin:/bin`,
    REINS_AGENT: "fake",
    REINS_SCRIPT: "script.json",
  };
  return launch("/bin/sh", ["-c", line], { cwd, env }).done;
}

describe("with room for only a part of a file", () => {
  test.each(["ask --json Go", "send Go", "capabilities --json"])("reins %s fails", async (command) => {
    expect(await run(`ulimit -f 1; reins ${command} > out`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Cannot write to stdout: EFBIG"),
    });
  });

  test("so does a recording", async () => {
    expect(await run(`ulimit -f 1; reins ask -a claude --binary ${ODD_AGENT} --record tape Go`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("tape cannot be written"),
    });
  });
});

test("a batch fails when its stdout takes nothing", async () => {
  expect(await run("reins batch jobs.jsonl --json 1< script.json")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot write to stdout"),
  });
});

test("ask counts the denials on stderr, and still exits 0", async () => {
  const steps = [{ shell: "touch a" }, { shell: "touch b" }, { text: "Fine." }];
  expect(await run("reins ask --read-only Go", steps)).toEqual({
    code: 0,
    stdout: "Fine.\n",
    stderr: expect.stringContaining("2 calls were denied. The first: This session is read-only"),
  });
});

test("a cassette that does not exist is named as the cause", async () => {
  expect(await run("unset REINS_AGENT; reins ask --replay nope.jsonl Go")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("nope.jsonl does not exist"),
  });
});

test("stdin without end is refused at its limit", async () => {
  expect(await run("yes | reins ask")).toMatchObject({ code: 2, stderr: expect.stringContaining("more than 64 MB") });
});
