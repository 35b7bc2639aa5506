import type { DriverEvent, EventOf } from "../events.ts";
import type { StoredPlace } from "../stored.ts";

/** A session in a listing. */
export interface StoredSession {
  id: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
  /** The name that the user or the agent gave it. */
  name?: string | undefined;
  /** Whole, as it is stored. It is the title of a session that has no name. */
  firstPrompt?: string | undefined;
}

/** One thing in a stored session. Of the events, only those that tell what was said and done are kept. */
export type StoredItem = {
  /** An ISO 8601 time, or milliseconds since 1970. */
  time?: unknown;
} & (
  | DriverEvent
  /** Steering. */
  | EventOf<"user_message">
  /** Begins a turn. `cut` is what the driver's `open` needs to make a copy that ends just before it. */
  | { type: "prompt"; text: string; cut: string | undefined }
  /** What a compaction wrote. It stands in for the turns before it, if the store has lost those. */
  | { type: "summary"; text: string }
);

/** One session, without what was rewound. */
export interface StoredConversation {
  /** Its directory, as far as the store tells it. */
  cwd: string | undefined;
  items: StoredItem[];
}

/** A program that was started to read a store. It is stopped when the reading ends. */
export interface StoreProgram {
  write(line: string): void;
  /** Fires when it has exited, or the caller has given up. Its reason is a ReinsError. */
  readonly signal: AbortSignal;
  /** Resolves when it has exited with code 0, and all its output has been read. Otherwise it rejects. */
  finished(): Promise<void>;
}

/** Whose store is read, and all that a driver may do to read it. */
export interface StorePlace extends StoredPlace {
  /** The caller's extra arguments. They are meant for a session, so `launch` does not pass them. */
  args: readonly string[];
  signal: AbortSignal;
  /** Says that something was left out. */
  warn(message: string): void;
  /** Starts the agent's executable. */
  launch(request: {
    args: readonly string[];
    cwd: string;
    env?: Readonly<Record<string, string>>;
    onLine(line: string): void;
  }): Promise<StoreProgram>;
}

/** An agent's own store of sessions. Reading it changes no session, and calls no model. */
export interface SessionStore {
  /** The sessions of `place.cwd`, the newest first. The caller stops at `limit`. Without a store, there are none. */
  list(place: StorePlace, limit: number): AsyncIterable<StoredSession>;
  /** Gives `undefined` if there is no such session. */
  read(place: StorePlace, id: string): Promise<StoredConversation | undefined>;
}
