import { expect } from "vitest";
import { startSession } from "../../src/index.ts";
import { collect, scratch } from "./bench.ts";

/** One turn with a read, a call that is approved, one that is denied, an edit and an in-process tool. */
export const EVENTFUL = [
  { thinking: "Let me see.", text: "Looking.", shell: "touch approved" },
  { shell: "touch refused" },
  { write: { path: "notes.txt", content: "noted\n" } },
  { tool: { name: "ticket", input: { id: 12 } } },
  { text: "All done." },
];

/** The caller's side of that turn. `asked` gathers what its handlers were given. */
export function callersSide(asked = []) {
  return {
    permissions: { mode: "edit" },
    tools: [
      {
        name: "ticket",
        description: "Reads a ticket",
        input: { type: "object" },
        run: ({ id }) => asked.push(id) && "A title",
      },
    ],
    onPermission: ({ input }) =>
      asked.push(input.command) && input.command.includes("refused")
        ? { decision: "deny", reason: "No." }
        : { decision: "allow" },
  };
}

/** A session on a cassette, in a new directory and with no program to be found. */
export async function replaying(agent, replay, more = {}) {
  const cwd = scratch();
  const session = await startSession({
    agent,
    replay,
    cwd,
    inheritEnv: false,
    env: { PATH: "", HOME: scratch() },
    ...more,
  });
  return { session, cwd };
}

/** What a replay must repeat: the events, but for the frames behind them, the clock, and the user's own servers. */
export function repeatable({ events }, cwd) {
  // The policy takes its own time to ask, so the agent's frames can come before a request or after it.
  const requests = events.filter(({ type }) => type === "permission_request");
  const common = [...events.filter((event) => event.type !== "native" && !requests.includes(event)), ...requests];
  const text = JSON.stringify(common, (key, value) =>
    /^(raw|durationMs|mcpServers|seq|at|turnId)$/.test(key) ? undefined : value,
  );
  return JSON.parse(text.replaceAll(cwd, "CWD"));
}

/** Replays the first turn of a cassette, which must go as `live` did. */
export async function expectReplay(agent, cassette, live, liveCwd, more = {}) {
  const { session, cwd } = await replaying(agent, cassette, more);
  expect(repeatable(await collect(session.send("Go on.")), cwd)).toEqual(repeatable(live, liveCwd));
  return session;
}
