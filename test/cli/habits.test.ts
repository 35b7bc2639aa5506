// What people type out of habit from the agents' own CLIs, and the help that a shell gives them.
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { jsonLines } from "../support/batch.ts";
import { scratch } from "../support/bench.ts";
import { commandFolder, launch, reins, terminal } from "../support/cli.ts";

function place(files = {}) {
  const cwd = scratch({ "script.json": { formatVersion: 1, steps: [{ text: "Done." }] }, ...files });
  return {
    cwd,
    env: { PATH: process.env.PATH, HOME: scratch(), REINS_AGENT: "fake", REINS_SCRIPT: join(cwd, "script.json") },
  };
}

test.each([
  [["-"], "One.\nTwo.\n"],
  [["--prompt-file", "-"], "One.\nTwo.\n"],
  [["--prompt-file", "saved.md"], undefined],
  [["--prompt-file", "one.md", "--prompt-from-stdin"], "Two.", "One.\n\nTwo."],
])("%j gives the prompt", async (args, input, expected = "One.\nTwo.") => {
  const files = { "saved.md": "\ufeff\r\nOne.\r\nTwo.\r\n", "one.md": "One." };
  const { stdout } = await reins(["stream", "--json", ...args], { ...place(files), input }).done;
  expect(jsonLines(stdout).find(({ type }) => type === "user_message").text).toBe(expected);
});

test("a batch takes its prompt from a file", async () => {
  const files = { "jobs.csv": "id\na\n", "prompt.md": "Do {id}.\r\n" };
  const { stdout } = await reins(
    ["batch", "jobs.csv", "--prompt-file", "prompt.md", "--dry-run", "--json"],
    place(files),
  ).done;
  expect(JSON.parse(stdout).prompt).toBe("Do a.");
});

test.each([
  [["-p", "Hi."], 'reins ask "PROMPT"'],
  [["ask", "-p", "Hi."], 'reins ask "PROMPT"'],
  [["exec", "Hi."], 'reins ask "PROMPT"'],
  [["ask", "--yolo", "Hi."], "--mode allow-all"],
  [["--dangerously-skip-permissions"], "--mode allow-all"],
  [["-c"], "reins chat -c"],
  [["ask", "-c", "--resume", "a", "Hi."], "exclude each other"],
  [["ask", "--continue", "--new-session", "Hi."], "cannot be used with"],
  [["ask", "--prompt-file", "gone.md"], "gone.md"],
  [["ask", "--prompt-file", "script.json", "Hi."], "given twice"],
])("reins %j fails, and says: %s", async (args, words) => {
  const { code, stderr } = await reins(args, place()).done;
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(words)]);
});

test("the help begins with three examples, and every command is in a group", async () => {
  const { stdout } = await reins(["--help"], place()).done;
  expect(stdout).toMatch(/^Examples:\n( {2}reins .*\n){3}\nUsage/);
  expect(stdout).not.toContain("\nCommands:");
});

test.runIf(findProgram("bash-completion"))("bash completes commands, flags, agents and files", async () => {
  const screen = terminal(
    "bash --noprofile --rcfile rc -i",
    place({ rc: `PS1='ready> '; source ${findProgram("bash-completion")}; source <(reins completion bash)` }),
  );
  await screen.shows(/ready> $/);
  for (const [keys, shown] of [
    ["reins ch\t", /reins chat $/],
    ["--agent\t\t", /--agent-file/],
    [" code\t", /--agent codex $/],
    ["--schema scr\t", /script\.json $/],
  ]) {
    screen.type(keys);
    await screen.shows(shown).catch(() => expect(screen.text()).toMatch(shown));
  }
  expect(screen.text()).not.toMatch(/not found|error/);
});

test.runIf(findProgram("fish") && findProgram("zsh"))(
  "fish completes a subcommand, and zsh takes its script",
  async () => {
    const { cwd, env } = place();
    const run = (shell, line) =>
      launch(shell, ["-c", line], { cwd, env: { ...env, PATH: `${commandFolder()}:${env.PATH}` } }).done;
    expect((await run("fish", 'reins completion fish | source; complete -C "reins batch ret"')).stdout).toMatch(
      /^retry\t/,
    );
    const files = await run("fish", 'reins completion fish | source; complete -C "reins ask --schema scr"');
    expect(files.stdout).toBe("script.json\n");
    const zsh = await run(
      "zsh",
      "autoload -U compinit; compinit -u; source <(reins completion zsh); echo $_comps[reins]",
    );
    expect(zsh).toMatchObject({ stdout: "_reins\n", stderr: "" });
  },
);
