import { accessSync, constants, existsSync, mkdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Driver, DriverOptions } from "../driver/driver.ts";
import { messageOf, ReinsError } from "../core/errors.ts";
import { type JsonObject, obj, str } from "../support/json.ts";
import type { Link } from "../core/link.ts";
import { invalidFile } from "../files/read-text.ts";
import { formatTape, readTape } from "./format.ts";
import { dropInventories } from "./privacy/inventories.ts";
import { machineOf } from "./privacy/placeholders.ts";
import { Recorder } from "./recorder.ts";
import { type ReplayContext, Replayer } from "./replayer.ts";
import { scrub } from "./privacy/scrub.ts";

/** Puts a recorder around the live link, or a replay in its place. */
export type Cassette = (live: Link, context: ReplayContext & { secrets(): readonly string[] }) => Link;

interface Session {
  driver: Driver;
  driverOptions: DriverOptions;
  options: { agent: string; record?: string | undefined; replay?: string | undefined };
}

/** Throws `invalid_file` for a cassette that cannot be read, or could not be written. */
export function openCassette(session: Session): Cassette {
  const { record = "", replay } = session.options;
  return replay === undefined ? recording(resolve(record), session) : replaying(replay, session);
}

/** The options that shape a session, whether they travel on the wire, as arguments or in files. */
function startOf(options: DriverOptions): JsonObject {
  const { model, effort, thinking, systemPrompt, appendSystemPrompt, history, trustProject, capped } = options;
  const names = { tools: options.tools.map(({ name }) => name), mcpServers: Object.keys(options.mcpServers) };
  return { model, effort, thinking, systemPrompt, appendSystemPrompt, history, trustProject, capped, ...names };
}

function recording(path: string, { driver, driverOptions, options }: Session): Cassette {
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
    new Recorder(live, startOf(driverOptions), (entries, endpoints) => {
      const safe = scrub(dropInventories(entries, driver), machineOf(driverOptions, secrets()), endpoints);
      writing(() => {
        writeFileSync(`${path}.${process.pid}`, formatTape(options.agent, safe));
        renameSync(`${path}.${process.pid}`, path);
      });
    });
}

function replaying(path: string, { driverOptions, options }: Session): Cassette {
  const tape = readTape(path);
  if (tape.agent !== options.agent)
    throw new ReinsError("invalid_options", `${path} was recorded on ${tape.agent}. Set "agent" to that.`);
  // Left out, the model is the agent's own choice, and here the cassette is the agent.
  driverOptions.model ??= str(obj(tape.entries[0]?.value).model);
  return (_live, context) => new Replayer({ ...tape, path }, startOf(driverOptions), machineOf(driverOptions), context);
}
