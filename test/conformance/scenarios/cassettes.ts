import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { SCRIPTED_API_KEY } from "../../../src/driver/offline.ts";
import { ask } from "../../../src/index.ts";
import { findLeaks } from "../../../src/testing/index.ts";
import { collect, failureOf, scratch, writeFiles } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";
import { callersSide, EVENTFUL, expectReplay } from "../../support/replay.ts";
import { equipUser } from "../sessions.ts";

const USER = "quillfeather";
// Longer than one delta of the scripted model.
// Claude Code in a terminal has approved a key by its last 20 characters.
const KEY = `distinctive${"0123456789".repeat(6)}${SCRIPTED_API_KEY.slice(-20)}`;

async function recordsAndReplays(t, record) {
  const { env } = t.options();
  const keys = Object.entries(env).flatMap(([name, value]) => (value === SCRIPTED_API_KEY ? [[name, KEY]] : []));
  const skill = (await equipUser(t)).replace(/reins\/SKILL/, "zanzibar/SKILL");
  writeFiles(t.home, { [skill]: "---\nname: zanzibar\ndescription: Plans the zanzibar merger\n---\nPlan it." });

  const [recorded, replayed] = [[], []];
  const session = await t.start({ ...callersSide(recorded), record, env: { ...Object.fromEntries(keys), USER } });
  const live = await t.turn(session, EVENTFUL);
  await t.turn(session, [{ text: `${USER} keeps ${KEY} in ${t.home}/notes and ${t.cwd}.` }], "Tell all.");
  t.model.play([t.able("deltas") ? { text: "Half", fault: "hang", times: "forever" } : { shell: "sleep 600" }]);
  const stop = (turn) => collect(turn, ({ type }) => /^(text_delta|permission)$/.test(type) && turn.interrupt());
  await stop(session.send("Hang."));
  await session.close();
  const text = readFileSync(record, "utf8");
  const marks = [USER, KEY.slice(0, 20), KEY.slice(-20), t.home, t.cwd, t.outside.slice(-6), "zanzibar", "probe"];
  expect(
    marks.flatMap((mark) => (text.includes(mark) ? text.slice(text.indexOf(mark) - 200).slice(0, 300) : [])),
  ).toEqual([]);
  expect(await findLeaks(record, { secrets: [KEY, USER] })).toEqual([]);

  const again = await expectReplay(t.agent, record, live, t.cwd, callersSide(replayed));
  expect(replayed).toEqual(["touch approved", "touch refused", 12]);
  expect((await again.send("Tell all.").result).text).toMatch(/^\w+ keeps \[secret\] in \/\S+\/notes and \//);
  expect((await stop(again.send("Hang."))).result).toMatchObject({ status: "interrupted", warnings: [] });
  await again.close();

  const diverging = (prompt, more) =>
    failureOf(ask(prompt, { agent: t.agent, replay: record, ...callersSide(), ...more }));
  expect(await diverging("Go back.")).toMatchObject({
    code: "replay_diverged",
    message: expect.stringContaining('- "Go on."\n  + "Go back."'),
  });
  expect((await diverging("Go on.", { onPermission: undefined })).message).toMatch(
    /decision differs.*- "allow".*\+ "deny"/s,
  );
}

export const cassettes = {
  async "records turns with nothing private in them, which replay with no CLI from another directory"(t) {
    const record = join(scratch(), "turn.jsonl");
    await t.shows("cassettes", {
      proof: () => recordsAndReplays(t, record),
      refusal: isUnsupported(() => t.start({ record })),
    });
  },
};
