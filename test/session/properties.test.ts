import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Playhead } from "../../src/cassettes/playhead.ts";
import { readTape } from "../../src/cassettes/tape.ts";
import { EventStream } from "../../src/session/events/event-stream.ts";
import { Secrets } from "../../src/session/events/secrets.ts";
import { contentLength, lines } from "../../src/wire/framing.ts";
import { splitServerSentEvents } from "../../src/wire/server-sent-events.ts";
import { collect, scratch } from "../support/bench.ts";
import { oddSession } from "../support/odd-agent.ts";
import { holds } from "../support/property.ts";
import { callersSide, repeatable, replaying } from "../support/replay.ts";
import { stored, TAPED_AGENTS } from "../support/tapes.ts";

const FRAMINGS = {
  copilot: contentLength,
  opencode: { wrap: (text) => `data: ${text}\n\n`, split: splitServerSentEvents },
};

function spy(owner, method) {
  const spied = vi.spyOn(owner.prototype, method);
  onTestFinished(() => spied.mockRestore());
  return spied;
}

test.each(TAPED_AGENTS)("%s gives the same events however its bytes are split", async (agent) => {
  const framing = FRAMINGS[agent] ?? lines;
  const { receive } = EventStream.prototype;
  let sizes = [Number.POSITIVE_INFINITY];
  // Each recorded frame goes through the transport's own splitter, in pieces that ignore the frames' borders.
  spy(EventStream, "receive").mockImplementation(function (text, ...rest) {
    let wasFrame;
    const splitter = framing.split({ onText: (whole) => (wasFrame = receive.call(this, whole, ...rest)) });
    const bytes = Buffer.from(framing.wrap(text.replaceAll("Looking", "Löök\u2028🙂")));
    for (let at = 0, index = 0; at < bytes.length; at += sizes[index++ % sizes.length])
      splitter.push(bytes.subarray(at, at + sizes[index % sizes.length]));
    return wasFrame;
  });
  async function events() {
    const { session, cwd } = await replaying(agent, stored(agent), callersSide());
    const turn = await collect(session.send("Go on."));
    await session.close();
    return repeatable(turn, cwd);
  }
  const whole = await events();
  expect(whole.find(({ type }) => type === "result").result.messages).toEqual(["Löök\u2028🙂.", "All done."]);
  await holds(
    fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }), async (cut) => {
      sizes = cut;
      expect(await events()).toEqual(whole);
    }),
    5,
  );
});

test("a secret is found wherever it stands in a frame, and a part of it is not", () => {
  const text = fc.string({ unit: fc.constantFrom(..."etz-K9é🙂"), maxLength: 8 });
  holds(
    fc.property(text, text.filter(Boolean), text, fc.nat(2), (before, secret, after, lost) => {
      const secrets = new Secrets({});
      secrets.add(secret);
      const frame = before + secret.slice(lost) + after;
      expect(secrets.occurIn(frame)).toBe(frame.includes(secret));
    }),
  );
});

/** Every place in a JSON value, as its holder and key. */
const placesIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];
const ODD_VALUES = [undefined, null, "", "constructor", -1, 1e308, true, [], [null], {}, { toString: null }];

test.each(TAPED_AGENTS)("no mutation of a recorded frame makes the %s driver throw", async (agent) => {
  const received = spy(EventStream, "receive");
  // A driver may give its agent up over one frame, and the session must stay open for the others.
  const { driver } = await import(`../../src/agents/${agent}/driver.ts`);
  const { open } = driver;
  spy({ prototype: driver }, "open").mockImplementation((options, host) =>
    open(options, { ...host, process: { ...host.process, lose() {} } }),
  );
  const { session } = await replaying(agent, stored(agent), callersSide());
  await session.send("Go on.").result;
  const [, decode] = received.mock.lastCall;
  // From here on the agent takes whatever it is sent, and answers only by the frames below.
  spy(Playhead, "take").mockReturnValue(undefined);
  const frames = readTape(stored(agent)).entries.flatMap(({ kind, value }) =>
    /^(frame|event)$/.test(kind) ? value : [],
  );
  const abort = new AbortController();
  let turn;
  const cases = fc.sample(fc.tuple(fc.nat(), fc.constantFrom(...ODD_VALUES)), { seed: 1, numRuns: frames.length * 40 });
  const thrown = new Set();
  for (const [index, [choice, value]] of cases.entries()) {
    if (index % frames.length === 0) {
      turn ??= session.send("Go on.", { signal: abort.signal });
      turn.result.catch(() => {}).then(() => (turn = undefined));
      await delay(0);
    }
    const frame = structuredClone(frames[index % frames.length]);
    const [holder, key] = placesIn(frame).at(choice % placesIn(frame).length);
    holder[key] = value;
    try {
      decode(JSON.parse(JSON.stringify(frame)));
    } catch (error) {
      thrown.add(`${key} = ${JSON.stringify(value)}: ${error.stack.split("\n", 3).join()}`);
    }
  }
  await session.close();
  expect([...thrown]).toEqual([]);
});

test("any interleaving ends each turn once, and answers each request once", async () => {
  const actions = fc.constantFrom(
    "send",
    "send",
    "send",
    "approve",
    "wait",
    "wait",
    "interrupt",
    "abort",
    "close",
    "die",
  );
  await holds(
    fc.asyncProperty(fc.array(actions, { minLength: 4, maxLength: 14 }), async (script) => {
      const [cwd, turns, waiting, results] = [scratch(), [], [], []];
      const session = await oddSession({
        cwd,
        onPermission: () => new Promise((resolve) => waiting.push(resolve)),
        onEvent: ({ type }) => type === "result" && results.push(type),
      });
      const steps = {
        send() {
          const abort = new AbortController();
          try {
            const turn = session.send(`logged-call ${turns.length}`, { signal: abort.signal });
            turns.push({ turn, abort, ended: collect(turn) });
          } catch ({ code }) {
            expect(code).toMatch(/^(turn_in_progress|session_closed)$/);
          }
        },
        approve: () => waiting.shift()?.({ decision: "allow" }),
        wait: () => delay(20),
        interrupt: () => void turns.at(-1)?.turn.interrupt(),
        abort: () => turns.at(-1)?.abort.abort(),
        close: () => void session.close(),
        die: () => void session.control("die").catch(() => {}),
      };
      for (const action of script) await steps[action]();
      await session.close();
      for (const [index, { result }] of (await Promise.all(turns.map(({ ended }) => ended))).entries())
        expect(result.text).toBeOneOf(result.status === "completed" ? [`${index}`] : ["", `${index}`]);
      expect(results).toHaveLength(turns.length);

      const log = existsSync(join(cwd, "log")) ? readFileSync(join(cwd, "log"), "utf8") : "";
      const [asked, answered] = ["asked", "answered"].map(
        (word) => log.match(new RegExp(`(?<=${word} )\\d+`, "g")) ?? [],
      );
      expect(answered).toEqual(script.includes("die") ? asked.filter((id) => answered.includes(id)) : asked);
    }),
    40,
  );
});
