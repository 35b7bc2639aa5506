import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ripgrepFolder } from "../../policy/repository.ts";
import { git, writeFiles } from "../../support/bench.ts";

const DONE = { text: "Done." };
const deny = ["read(**/.env)"];

export const deniedFilesInDepth = {
  async "reading through git runs none of the checkout's code, whatever the user's settings name"(t) {
    const mark = join(t.outside, "ran");
    const plant = `#!/bin/sh\necho "$0" >> '${mark}'\n`;
    t.write({ a: "a\n", b: "b\n", ".gitattributes": "* diff=own\n" });
    t.write(
      Object.fromEntries(["convert", "monitor", "pager", ".githooks/post-index-change"].map((one) => [one, plant])),
    );
    git(t.cwd, "add", "-A");
    git(t.cwd, "commit", "-qm", "Plant");
    t.write({ a: "changed-text\n" });
    utimesSync(join(t.cwd, "b"), 1000, 1000);
    const core = "[core]\nhooksPath = .githooks\nfsmonitor = ./monitor\npager = ./pager\n";
    writeFiles(t.home, { ".gitconfig": `${core}[diff "own"]\ntextconv = ./convert\n` });
    const session = await t.start({ permissions: { mode: "read-only" } });
    const safe = "git -c core.hooksPath=/dev/null -c core.fsmonitor=false diff --no-textconv";
    const turn = await t.turn(session, [{ shell: "git diff" }, { shell: "git status" }, { shell: safe }, DONE]);
    await session.close();
    expect(turn.of("permission").map(({ decision }) => decision)).toEqual(["deny", "deny", "allow"]);
    expect([t.modelSaw("+changed-text"), existsSync(mark) && t.read(mark)]).toEqual([true, false]);
  },
};

export const deniedFiles = {
  async "an ignored file that is denied keeps no search from running, and reaches nobody by a search, a move or a diff"(
    t,
  ) {
    t.write({ ".gitignore": ".env\n", ".env": "first\nword=hidden-value\n", "a.txt": "word=open-value\n" });
    const { search = {} } = t.particulars;
    const session = await t.start({
      ...search.options,
      permissions: { deny, allow: ["read"] },
      env: { PATH: `${t.options().env.PATH}:${ripgrepFolder()}` },
      onPermission: ({ diff }) => ({ decision: diff?.includes("hidden-value") ? "deny" : "allow" }),
    });
    const searches = search.steps ?? [{ shell: "rg word ." }, { shell: "rg -g '*' word ." }];
    const turn = await t.turn(session, [...searches, DONE]);
    expect(turn.of("permission").map(({ decision }) => decision)).toEqual(
      searches.map((_, at) => (at ? "deny" : "allow")),
    );
    expect(t.modelSaw("open-value")).toBe(true);

    const { events, of } = await t.turn(session, [
      ...(t.particulars.move ? [t.particulars.move(".env", "env.txt", "first")] : []),
      { edit: { path: ".env", oldText: "first", newText: "other" } },
      { write: { path: ".env", content: "word=new\n" } },
      DONE,
    ]);
    expect(
      of("permission")
        .filter(({ by }) => by === "handler")
        .map(({ decision }) => decision),
    ).not.toContain("deny");
    const shown = JSON.stringify(events.filter(({ type }) => type !== "native").map(({ raw, ...event }) => event));
    expect([t.has("env.txt"), t.modelSaw("hidden-value"), shown.includes("hidden-value")]).toEqual([
      false,
      false,
      false,
    ]);
  },
};
