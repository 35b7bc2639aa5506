import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { listSessions, readSession } from "../../../../src/index.ts";
import { failureOf } from "../../../support/bench.ts";
import { isUnsupported } from "../../../support/claims.ts";

const SECRET = "stored-secret-0123456789";
const UNKNOWN_ID = "0b6f6c1e-52d4-4c0a-9a57-3f1d2e8c7b90";
const PROMPTS = [`Keep the word quince, and ${SECRET}.`, "Now keep medlar.", "Now keep damson."];
const MASKED = PROMPTS.map((prompt) => prompt.replace(SECRET, "[secret]"));

/** What the main agent said, ran and edited, as far as a live turn and a stored one must agree. */
function gistOf(events) {
  return events.flatMap(({ type, text, tool, input, isError, output, path, parentCallId }) => {
    if (parentCallId !== undefined || !/^(bash|edit)$/.test(tool ?? "bash")) return [];
    if (type === "user_message" || type === "text") return [[type, text]];
    if (type === "tool_call") return [[type, tool, input.command ?? input.paths]];
    if (type === "tool_result") return [[type, tool, isError, /^ran-\S*/m.exec(output)?.[0]]];
    return type === "file_changed" ? [[type, path]] : [];
  });
}

/** A closed session of three turns. The first runs two commands and writes a file, and the second has a subagent. */
export async function threeTurns(t) {
  const account = t.options({ env: { A_TOKEN: SECRET } });
  const beforeAny = await listSessions(account).catch((error) => error);
  const session = await t.start(account);
  const work = [
    { shell: `printf 'ran-%s\\n' ${SECRET}` },
    { shell: "exit 3" },
    { write: { path: "kept.txt", content: "quince\n" } },
  ];
  const subagent = { prompt: "Help.", steps: [{ shell: "echo inner" }, { text: "Helped." }] };
  const steps = [work, t.able("subagents") ? [{ subagent }] : [], []];
  const turns = [];
  for (const [index, prompt] of PROMPTS.entries())
    turns.push(await t.turn(session, [...steps[index], { text: `Answer-${index + 1}.` }], prompt));
  await session.close();
  return { account, beforeAny, id: session.id, turns };
}

export const stored = {
  async "lists a session and reads what its live turns reported, with secrets masked and no model call"(t, first) {
    const { account, id, beforeAny } = first;
    const requests = t.model.requests.length;
    await t.shows("listSessions", {
      async proof() {
        expect(beforeAny).toEqual([]);
        const entries = await listSessions(account);
        expect(entries).toMatchObject([{ agent: t.agent, id, cwd: t.cwd, title: MASKED[0] }]);
        expect(Math.abs(Date.parse(entries[0].updatedAt) - Date.now())).toBeLessThan(600_000);
        expect(await listSessions({ ...account, cwd: t.outside })).toEqual([]);
      },
      refusal: isUnsupported(() => listSessions(account)),
    });
    await t.shows("readSession", {
      async proof() {
        const transcript = await readSession({ agent: t.agent, id }, account);
        expect(transcript).toMatchObject({ formatVersion: 1, agent: t.agent, sessionId: id, cwd: t.cwd });
        expect(transcript.turns.map(({ prompt }) => prompt)).toEqual(MASKED);
        expect(transcript.turns.map(({ events }) => gistOf(events))).toEqual(
          first.turns.map(({ events }) => gistOf(events)),
        );
        expect(gistOf(transcript.turns[0].events)).toEqual(
          expect.arrayContaining([
            ["tool_result", "bash", false, "ran-[secret]"],
            ["file_changed", join(t.cwd, "kept.txt")],
          ]),
        );
        const calls = transcript.turns[1].events.filter(({ type }) => type === "tool_call");
        expect(calls.filter(({ parentCallId }) => parentCallId)).toMatchObject(
          t.able("subagents") ? [{ input: { command: "echo inner" }, parentCallId: calls[0].callId }] : [],
        );
        expect(JSON.parse(JSON.stringify(transcript))).toStrictEqual(transcript);
        expect(JSON.stringify(transcript)).not.toMatch(new RegExp(`${SECRET}|"raw"`));
        for (const unknown of [UNKNOWN_ID, `../${id}`])
          expect((await failureOf(readSession({ agent: t.agent, id: unknown }, account))).code).toBe(
            "session_not_found",
          );
      },
      refusal: isUnsupported(() => readSession({ agent: t.agent, id }, account)),
    });
    expect(t.model.requests.length).toBe(requests);
  },

  async "forks at an earlier turn, under the new policy, and leaves the session whole"(t, { account, id }) {
    const read = async (sessionId) => (await readSession({ agent: t.agent, id: sessionId }, account)).turns;
    await t.shows("forkAt", {
      async proof() {
        const whole = await read(id);
        const tooMany = await failureOf(t.start({ resume: id, forkAt: 4 }));
        expect([tooMany.code, tooMany.message]).toEqual(["invalid_options", expect.stringContaining("from 1 to 3")]);
        const copy = await t.start({
          continueLast: true,
          forkAt: 2,
          permissions: { mode: "allow-all", deny: ["bash(touch *)"] },
        });
        await t.turn(copy, [{ shell: "touch tried" }, { text: "Answer-4." }], "Now keep sloe.");
        await copy.close();
        expect(t.lastRequest().raw).toMatch(/quince[\s\S]*Answer-1[\s\S]*medlar[\s\S]*Answer-2[\s\S]*sloe/);
        expect(t.lastRequest().raw).not.toMatch(/damson|Answer-3/);
        expect([copy.id === id, t.has("tried")]).toEqual([false, false]);
        expect((await read(copy.id)).map(({ prompt }) => prompt)).toEqual([...MASKED.slice(0, 2), "Now keep sloe."]);
        expect(await read(id)).toEqual(whole);

        const again = await t.start({ resume: copy.id, forkAt: 1 });
        await t.turn(again, [{ text: "Answer-5." }], "Now keep rowan.");
        await again.close();
        expect(t.lastRequest().raw).toMatch(/quince[\s\S]*Answer-1[\s\S]*rowan/);
        expect(t.lastRequest().raw).not.toMatch(/medlar|sloe/);
      },
      refusal: isUnsupported(() => t.start({ resume: id, forkAt: 2 })),
    });
  },

  async "lists and reads a session that the bare CLI ran, as the newest"(t, { account, id }) {
    t.model.play([{ shell: "printf 'ran-%s\\n' bare" }, { text: "Answer-bare.", times: "forever" }]);
    const running = promisify(execFile)(account.binary ?? t.program.binary, t.particulars.bare("Plums."), {
      cwd: t.cwd,
      env: account.env,
    });
    running.child.stdin.end();
    await running;
    const entries = await listSessions(account);
    expect(entries.slice(1).map((entry) => entry.id)).toContain(id);
    expect(await listSessions({ ...account, limit: 1 })).toEqual(entries.slice(0, 1));
    const { turns } = await readSession(entries[0]);
    expect(turns.map(({ prompt }) => prompt)).toEqual(["Plums."]);
    expect(gistOf(turns[0].events)).toEqual([
      ["user_message", "Plums."],
      ["tool_call", "bash", "printf 'ran-%s\\n' bare"],
      ["tool_result", "bash", false, "ran-bare"],
      ["text", "Answer-bare."],
    ]);
  },
};
