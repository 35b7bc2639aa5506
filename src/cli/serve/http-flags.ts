import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { collect, count, seconds } from "../input/flag-groups.ts";

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("Give a number up to 65535, or 0 for any free port.");
  return Number(text);
}

function collectOrigin(text: string, earlier?: string[]): string[] {
  if (!/^https?:\/\/[^/*?#@]+\/?$/i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError("Give a scheme, a host and a port, such as http://localhost:5173.");
  return collect(new URL(text).origin, earlier);
}

/** The flags that only `serve http` has. */
export function addHttpFlags(command: Command<unknown[]>): void {
  command
    .optionsGroup("Server:")
    .requiredOption("--port <number>", "the port on 127.0.0.1, or 0 for any free one", port)
    .option("--allow-origin <origin>", "let pages of this origin call the server; repeat for more", collectOrigin)
    .option("--state <dir>", "where the map from threads to sessions is kept (default: ~/.local/state/reins/http)")
    .option("--max-sessions <count>", "how many sessions may be open at once (default: 16)", count)
    .option("--max-body-bytes <count>", "the size of the largest request (default: 32 MB)", count)
    .option("--idle-session <seconds>", "close a session that has had no run for this long (default: 1800)", seconds);
}
