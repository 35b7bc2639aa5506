import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { expect } from "vitest";
import { git } from "../../support/bench.ts";
import { reins } from "../../support/cli.ts";
import { ownState, treeOf } from "../../support/trees.ts";

export const undo = {
  async "a turn's edits by tool and shell are listed, give a diff that applies, and are undone exactly"(t) {
    const env = ownState();
    t.write({ "edited.txt": "before\n", "old.txt": "one\ntwo\n", "dir/gone.txt": "gone\n" });
    git(t.cwd, "add", ".");
    git(t.cwd, "commit", "-qm", "First");
    const session = await t.start({ snapshots: true });
    // Some agents refresh git's index, or leave a file in .git, with their first turn.
    await t.turn(session, [{ text: "Ready." }]);
    const copy = `${t.outside}/copy`;
    cpSync(t.cwd, copy, { recursive: true });
    const inGit = (isIn) => (folder) =>
      Object.entries(treeOf(folder)).filter(([name]) => name.startsWith("/.git") === isIn);
    const [files, repository] = [inGit(false), inGit(true)];
    const before = files(t.cwd);

    t.model.play([
      { read: "edited.txt" },
      { edit: { path: "edited.txt", oldText: "before", newText: "after" } },
      { shell: "mkdir new && echo made > new/made.txt && mv old.txt renamed.txt && rm -r dir" },
      { text: "Done." },
    ]);
    const turn = session.send("Change it.");
    const changed = ["dir/gone.txt", "edited.txt", "new/made.txt", "old.txt", "renamed.txt"].map(
      (name) => `${t.cwd}/${name}`,
    );
    expect((await turn.result).changedFiles.toSorted()).toEqual(changed);
    const [after, usersGit] = [files(t.cwd), repository(t.cwd)];
    execFileSync("git", ["apply"], { cwd: copy, input: await turn.diff(), env });
    expect(files(copy)).toEqual(after);
    expect([await turn.undo(), files(t.cwd), repository(t.cwd)]).toEqual([changed, before, usersGit]);

    await t.turn(session, [{ text: "I see." }]);
    expect(t.lastRequest().userTexts.join("\n")).toMatch(/undid the changes.*renamed\.txt/s);
    await session.close();
    const closed = repository(t.cwd);
    for (const [flags, expected] of [
      [["--redo"], after],
      [[], before],
    ]) {
      const { code } = await reins(["undo", turn.id, ...flags], { cwd: t.cwd, env }).done;
      expect([code, files(t.cwd), repository(t.cwd)]).toEqual([0, expected, closed]);
    }
  },
};
