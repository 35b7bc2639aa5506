import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Link } from "../driver/contract.ts";
import { invalidFile } from "../files/read-text.ts";
import { messageOf } from "../support/errors.ts";
import { obj, str } from "../support/json.ts";
import { invalidOptions, say } from "../support/problems.ts";
import { WirePlayer } from "./format-1/player.ts";
import { isWellFormed } from "./format-2/entries.ts";
import { SessionPlayer } from "./format-2/player.ts";
import { Recorder } from "./format-2/recorder.ts";
import type { PlayContext } from "./playhead.ts";
import { dropInventories } from "./privacy/inventories.ts";
import { machineOf } from "./privacy/placeholders.ts";
import { scrub } from "./privacy/scrub.ts";
import type { Subject } from "./start.ts";
import { formatTape, readTape } from "./tape.ts";

/** Puts a recorder around the live link, or a replay in its place. */
export type Cassette = (live: Link, context: PlayContext & { secrets(): readonly string[] }) => Link;

/** Throws `invalid_file` for a cassette that cannot be read, or could not be written. */
export function openCassette(subject: Subject): Cassette {
  const { record = "", replay } = subject.options;
  return replay === undefined ? recording(resolve(record), subject) : replaying(replay, subject);
}

function recording(path: string, subject: Subject): Cassette {
  const { driver, driverOptions, options } = subject;
  const writing = (write: () => void): void => {
    try {
      write();
    } catch (error) {
      throw invalidFile(path, ` cannot be written: ${messageOf(error)}.`, error);
    }
  };
  writing(() => {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    if (existsSync(path) && !statSync(path).isFile()) throw new Error("it is not a file");
  });
  return (live, { secrets }) =>
    new Recorder(live, subject, (entries, endpoints) => {
      const safe = scrub(dropInventories(entries, driver), machineOf(driverOptions, secrets()), endpoints);
      writing(() => {
        writeFileSync(`${path}.${process.pid}`, formatTape(options.agent, safe));
        renameSync(`${path}.${process.pid}`, path);
      });
    });
}

function replaying(path: string, subject: Subject): Cassette {
  const tape = readTape(path, isWellFormed);
  if (tape.agent !== subject.options.agent)
    throw invalidOptions(say`${path} was recorded on ${tape.agent}. Set {agent} to that.`);
  // Left out, the model is the agent's own choice, and here the cassette is the agent.
  subject.driverOptions.model ??= str(obj(tape.entries[0]?.value).model);
  const Player = tape.formatVersion === 1 ? WirePlayer : SessionPlayer;
  return (live, context) => new Player(live, tape, subject, context);
}
