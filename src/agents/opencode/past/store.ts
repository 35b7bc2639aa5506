// Its server would open a session's directory to read it, and so run that checkout's plugins. `opencode db` does not.
import { dirname, parse } from "node:path";
import type { SessionStore, StoredItem, StoredSession, StorePlace } from "../../../driver/contract.ts";
import { namesIn } from "../../../driver/past/files.ts";
import { withSubagents } from "../../../driver/past/subagents.ts";
import { type JsonObject, label, num, obj, parseObject, str } from "../../../support/json.ts";
import { dataFolder } from "../locked-database.ts";
import { TITLE } from "../start/session-opening.ts";
import { standInOf } from "../start/stand-in.ts";
import { Messages } from "./messages.ts";

/** The titles that say nothing of a session. */
const NO_NAME = new RegExp(`^(${TITLE}|New session - [\\dTZ:.-]+)( \\(fork #\\d+\\))?$`);

/** Any text as a value in SQL. */
const literal = (text: string): string => `cast(x'${Buffer.from(text).toString("hex")}' as text)`;
/** A column of JSON, which one damaged row must not make fail. */
const json = (column: string): string => `json(iif(json_valid(${column}), ${column}, '{}'))`;
const field = (column: string, path: string): string => `json_extract(${json(column)}, '$.${path}')`;

/** Runs a query whose rows are each one JSON object. Without a database nothing is started, since that would make one. */
async function query(place: StorePlace, sql: string, onRow: (row: JsonObject) => void): Promise<void> {
  if (!place.env.OPENCODE_DB && !namesIn(dataFolder(place)).some((name) => name.endsWith(".db"))) return;
  // It can exit with code 0 before all its output is written (seen in 1.15.13), so a last row marks the end.
  const marked = `select line from (${sql}) union all select '{"end":true}'`;
  let isWhole = false;
  const program = await place.launch({
    args: ["db", "--format=tsv", marked.replace(/\s+/g, " ")],
    cwd: parse(place.cwd).root,
    env: { OPENCODE_PURE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
    onLine(line) {
      const row = parseObject(line);
      if (row?.end === true) isWhole = true;
      else if (row !== undefined) onRow(row);
    },
  });
  await program.finished();
  if (!isWhole) throw new Error("it printed only a part of them. Update OpenCode.");
}

function listing(place: StorePlace, limit: number): string {
  const firstPrompt = `select ${field("p.data", "text")} from message m join part p on p.message_id = m.id
    where m.session_id = s.id and ${field("m.data", "role")} = 'user' and ${field("p.data", "type")} = 'text'
    and ${field("p.data", "synthetic")} is not 1 order by m.time_created, m.id, p.id limit 1`;
  return `select json_object('id', id, 'title', title, 'updated', time_updated, 'prompt', (${firstPrompt})) as line
    from session s where directory in (${literal(place.cwd)}, ${literal(standInOf(place))})
    and parent_id is null and time_archived is null and exists (select 1 from message where session_id = s.id)
    order by time_updated desc limit ${Number.isFinite(limit) ? limit : -1}`;
}

/** A session's parts and those of its subagents, without what was undone. */
function reading(id: string): string {
  return `with recursive family(id) as (select ${literal(id)} union
      select ${field("p.data", "state.metadata.sessionId")} from part p join family f on p.session_id = f.id
      where ${field("p.data", "tool")} = 'task')
    select json_object('session', s.id, 'directory', s.directory, 'undoneFrom', ${field("s.revert", "messageID")},
      'id', m.id, 'message', json_remove(${json("m.data")}, '$.summary.diffs', '$.system'), 'part', ${json("p.data")}) as line
    from family f join session s on s.id = f.id left join message m on m.session_id = s.id
    left join part p on p.message_id = m.id order by m.time_created, m.id, p.id limit -1`;
}

export const sessions: SessionStore = {
  async *list(place, limit) {
    const found: StoredSession[] = [];
    await query(place, listing(place, limit), ({ id, title, updated, prompt }) => {
      const name = NO_NAME.test(label(title)) ? undefined : str(title);
      found.push({ id: label(id), updatedAt: num(updated) ?? 0, name, firstPrompt: str(prompt) });
    });
    yield* found;
  },

  async read(place, id) {
    const family = new Map<unknown, Messages>();
    const undone = new Set<unknown>();
    let directory: string | undefined;
    await query(place, reading(id), (row) => {
      if (row.session === id) directory = str(row.directory);
      const messages = family.get(row.session) ?? new Messages();
      family.set(row.session, messages);
      if (row.id === row.undoneFrom) undone.add(row.session);
      if (!undone.has(row.session)) messages.take(label(row.id), obj(row.message), obj(row.part));
    });
    const standIn = standInOf(place);
    // The stand-in of another checkout does not tell which that is.
    if (directory === undefined || (directory !== standIn && dirname(directory) === dirname(standIn))) return undefined;

    async function itemsOf(session: unknown): Promise<StoredItem[]> {
      const messages = family.get(session);
      family.delete(session);
      return messages ? withSubagents(messages.items, (callId) => itemsOf(messages.children.get(callId))) : [];
    }
    return { cwd: directory === standIn ? place.cwd : directory, items: await itemsOf(id) };
  },
};
