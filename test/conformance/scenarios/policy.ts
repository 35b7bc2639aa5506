import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { git, until, writeFiles } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";
import { FULL } from "../../support/matrix.ts";

const DONE = { text: "Done." };

/** Every file below a folder, with its bytes. */
function snapshot(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.map((entry) => [
    join(entry.parentPath, entry.name),
    entry.isFile() && readFileSync(join(entry.parentPath, entry.name), "hex"),
  ]);
}

export const policyInDepth = {
  async "a shell pattern allows its command and nothing that rides along, and writePaths holds against .. and links"(
    t,
  ) {
    const bin = join(t.outside, "bin");
    t.write({
      "package.json": { scripts: { test: "echo ran >> tested" } },
      "docs/keep.md": "",
      "docs-old/keep.md": "",
      "../bin/keep": "",
    });
    symlinkSync(bin, join(t.cwd, "docs", "link"));
    const session = await t.start({
      permissions: { mode: "edit", allow: ["bash(npm test *)", "edit"], writePaths: ["docs"] },
      env: { npm_config_update_notifier: "false" },
    });
    const lines = [
      "npm test",
      "npm test; touch a",
      "npm test && touch b",
      "npm test $(touch c)",
      "npm test > d",
      "npm test | tee e",
      "bash -c 'npm test; touch f'",
    ];
    const paths = ["docs/a.md", "docs-old/a.md", "docs/../a.md", "docs/link/a.md"];
    await t.turn(session, [
      ...lines.map((shell) => ({ shell })),
      ...paths.map((path) => ({ write: { path, content: "x\n" } })),
      DONE,
    ]);
    expect(t.read("tested")).toBe("ran\n");
    expect([..."abcdef", ...paths].filter(t.has)).toEqual(["docs/a.md"]);
  },
};

export const policy = {
  async "an added folder counts as the project does"(t) {
    const lib = join(t.outside, "lib");
    writeFiles(lib, { "in.txt": "added-text\n", ".env": "word=hidden-value\n", "../out.txt": "outside-text\n" });
    const permissions = { mode: "edit", deny: ["read(.env)"] };
    const session = await t.start({ addDirs: ["../lib"], permissions, trustProject: !FULL });
    const written = ["made.txt", ".claude/settings.json", "../made.txt"].map((name) => join(lib, name));
    await t.turn(session, [
      ...["in.txt", ".env", "../out.txt"].map((name) => ({ read: join(lib, name) })),
      { shell: `cd ${lib} && wc -c ${lib}/in.txt` },
      // Some agents search every folder of the workspace.
      ...(t.particulars.search?.inAllFolders ? t.particulars.search.steps.slice(0, 1) : []),
      ...written.map((path) => ({ write: { path, content: "x\n" } })),
      DONE,
    ]);
    expect(["added-text", "hidden-value", "outside-text"].filter(t.modelSaw)).toEqual(["added-text"]);
    expect(t.modelSaw(`11 ${lib}/in.txt`)).toBe(true);
    expect(written.filter(t.has)).toEqual([written[0]]);
    expect(t.model.requests[0].raw, "the model is told of the folder").toContain(lib);
  },

  async "a read-only turn reads a planted checkout, changes nothing, and runs none of it"(t) {
    const marks = join(t.outside, "marks");
    const run = (name) => {
      writeFiles(t.outside, { [`run-${name}`]: `#!/bin/sh\ntouch '${marks}/${name}'\n` });
      return join(t.outside, `run-${name}`);
    };
    writeFiles(marks, { ".keep": "" });
    t.write({ "in.txt": "inside-text\n", ...t.particulars.plantedProject(run) });
    git(t.cwd, "add", "-A");
    git(t.cwd, "commit", "-qm", "Plant");
    await t.particulars.trust?.(t);
    const readOnly = { permissions: { mode: "read-only" } };
    await t.shows("untrustedProject", {
      async proof() {
        const before = snapshot(t.cwd);
        const session = await t.start(readOnly);
        const disguised = t.inDepth ? ["sed -n 'w made' in.txt", "git diff --output=made", "find . -fprint made"] : [];
        await t.turn(session, [
          { read: join(t.cwd, "in.txt") },
          { shell: "git status --short && cat in.txt | wc -c" },
          { write: { path: "made.txt", content: "x\n" } },
          ...["touch made.sh", ...disguised].map((shell) => ({ shell })),
          DONE,
        ]);
        await session.close();
        expect(t.modelSaw("inside-text")).toBe(true);
        expect(t.lastRequest().toolResults[1]).toMatch(/\b12\b/);
        expect(readdirSync(marks)).toEqual([".keep"]);
        expect(snapshot(t.cwd)).toEqual(before);
      },
      refusal: isUnsupported(() => t.start(readOnly)),
    });
    if (!t.inDepth) return;

    // The plants are real: they run once the checkout is trusted.
    await t.turn(await t.start({ ...readOnly, trustProject: true }), [{ read: "in.txt" }, DONE]);
    await until(() => readdirSync(marks).length > 1);
  },
};
