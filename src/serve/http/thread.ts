import { resolve } from "node:path";
import type { AgentEvent, Session, SessionOptions } from "../../index.ts";
import { asReinsError, messageOf, toFailure } from "../../support/errors.ts";
import { after, onAbort } from "../../support/waiting.ts";
import type { RunInput, UserMessage } from "./input.ts";
import { Interrupts } from "./interrupts.ts";
import { openSession } from "./open-session.ts";
import { Refusal } from "./refusal.ts";
import { Relay } from "./relay.ts";
import { Run, type WireEvent } from "./run.ts";
import { type ThreadRecord, writeThread } from "./thread-file.ts";
import { custom, failing } from "./translator.ts";

const MOST_RUN_IDS = 1000;
const CANCELLED: WireEvent = { type: "RUN_FINISHED", outcome: { type: "cancelled" } };
/** When `authorize` changes one of these, the next message must not reach a session that has the old value. */
const RESTARTING = "agent cwd addDirs model effort permissions sandbox trustProject budget configDir".split(" ");
/** An agent stores a session with its first message. One of these events shows that it has. */
const REPLIES = new Set<AgentEvent["type"]>(["text_delta", "thinking_delta", "text", "tool_call", "usage"]);
const ENDS_SESSION = new Set<unknown>(["auth", "agent_crashed", "budget_exceeded", "aborted", "session_closed"]);

export interface ThreadHome {
  state: string;
  idleSessionMs: number;
  /** Makes room for one more session, or refuses. Resolves once the room is free. */
  makeRoom(): Promise<void>;
  /** The thread holds nothing that its file does not. */
  onEmpty(): void;
}

interface Live {
  session: Session;
  settings: string;
  /** A failure may be closing the session, which takes a moment. */
  hasFailed?: boolean;
}

/** One conversation: its session while that is open, the turn that is under way, and at most one run at a time. */
export class Thread {
  /** When its last run ended. */
  idleSince = 0;
  readonly #home: ThreadHome;
  readonly #record: ThreadRecord;
  readonly #interrupts = new Interrupts();
  #live: Live | undefined;
  #relay: Relay | undefined;
  #active: { run: Run; stop: AbortController } | undefined;
  #saving: Promise<void> = Promise.resolve();
  #closing: Promise<unknown> = Promise.resolve();
  #cancelIdle: (() => void) | undefined;

  constructor(record: ThreadRecord, home: ThreadHome) {
    this.#record = record;
    this.#home = home;
  }

  get takesRoom(): boolean {
    return this.#live !== undefined || this.#active !== undefined;
  }

  /** Whether its session can be closed without stopping a turn. */
  get isIdle(): boolean {
    return this.#live !== undefined && this.#active === undefined && (this.#relay?.isOver ?? true);
  }

  /** Starts a run, or refuses and changes nothing. It does not wait, so that two requests cannot both get through. */
  start(input: RunInput, options: SessionOptions): Run {
    const { runIds } = this.#record;
    if (runIds.includes(input.runId))
      throw new Refusal("run_gone", "This run was made before, and its events are gone. Give a new run a new runId.");
    if (this.#active !== undefined)
      throw new Refusal("turn_in_progress", "The thread has a run under way. Wait, or cancel it.", this.#active.run.id);
    const messages = this.#newMessages(input);
    const answer = this.#interrupts.check(input.resume);
    const room = this.takesRoom || messages.length === 0 ? undefined : this.#home.makeRoom();

    const [run, stop] = [new Run(input.threadId, input.runId), new AbortController()];
    const warn = (message: string): void => run.push(custom("warning", { message }));
    this.#active = { run, stop };
    this.#cancelIdle?.();
    this.#record.runIds = [...runIds, run.id].slice(-MOST_RUN_IDS);
    if (input.ignored.length > 0)
      warn(
        `The agent does not see the client's ${input.ignored.join(", ")}. The server sets its tools and instructions.`,
      );
    if (input.hasAnswers && messages.length > 0 && this.#record.session === undefined)
      warn("The thread has no session yet, so the agent does not see the earlier messages.");

    // A new message takes the place of a turn that waits for an answer.
    if (messages.length > 0) void this.#relay?.turn.interrupt();
    else if (!answer()) warn("An answer came too late, and was not used.");
    onAbort(stop.signal, () => void this.#relay?.turn.interrupt());
    const play = async (): Promise<WireEvent> => {
      const earlier = await this.#fill(run);
      if (messages.length === 0) return earlier;
      await room;
      return this.#send(run, messages, options, stop.signal);
    };
    void this.#finish(run, play());
    return run;
  }

  /** Stops the turn of this run, if the run is under way or its interrupts are still open. */
  async cancel(runId: string): Promise<void> {
    if (runId !== this.#record.runIds.at(-1)) return;
    this.#active?.stop.abort();
    await (this.#active?.run.ended ?? this.#relay?.turn.interrupt());
  }

  /** Ends its run and closes its session. The next message resumes that session. */
  async close(): Promise<void> {
    this.#cancelIdle?.();
    this.#active?.stop.abort();
    if (this.#active !== undefined) await this.#active.run.ended;
    this.#cancelIdle?.();
    this.#relay = undefined;
    await this.#closeSession();
    this.#interrupts.endTurn();
    if (!this.takesRoom) this.#home.onEmpty();
  }

  #newMessages({ latest, resume }: RunInput): UserMessage[] {
    const unsent = latest.slice(latest.findLastIndex(({ id }) => id === this.#record.messageId) + 1);
    if (unsent.length > 0 && resume.some(({ status }) => status === "resolved"))
      throw new Refusal(
        "invalid_request",
        "A run takes answers or a new message. Send the message once the turn has ended.",
      );
    if (unsent.length > 0 || resume.length > 0) return unsent;
    if (latest.length === 0)
      throw new Refusal(
        "invalid_request",
        'The last of messages must have the role "user", unless resume has an answer.',
      );
    // The same message in a new run is the user's own retry.
    return latest.slice(-1);
  }

  async #send(run: Run, messages: UserMessage[], options: SessionOptions, stop: AbortSignal): Promise<WireEvent> {
    await writeThread(this.#home.state, this.#record);
    const session = await this.#sessionFor(options, stop).catch((error: unknown) => {
      if (!stop.aborted) throw error;
    });
    if (!session || stop.aborted) return CANCELLED;
    const turn = session.send(messages.flatMap(({ parts }) => parts));
    this.#record.messageId = messages.at(-1)?.id;
    const cwd = resolve(options.cwd ?? "");
    const onEvent = ({ type }: AgentEvent): void => {
      if (!REPLIES.has(type) || this.#record.session?.id === session.id) return;
      this.#record.session = { agent: session.agent, id: session.id, cwd };
      this.#save();
    };
    const { idleSessionMs } = this.#home;
    this.#relay = new Relay(turn, { options, interrupts: this.#interrupts, idleSessionMs, onEvent });
    return this.#fill(run);
  }

  async #fill(run: Run): Promise<WireEvent> {
    const relay = this.#relay;
    if (relay === undefined) return CANCELLED;
    const last = await relay.fill(run);
    if (relay.hasEnded) {
      if (this.#live !== undefined) this.#live.hasFailed = ENDS_SESSION.has(last.code);
      this.#relay = undefined;
      this.#interrupts.endTurn();
    }
    return last;
  }

  async #finish(run: Run, playing: Promise<WireEvent>): Promise<void> {
    const last = await playing.catch((thrown: unknown) => {
      void this.#relay?.turn.interrupt();
      this.#relay = undefined;
      return failing(toFailure(asReinsError(thrown, "turn_failed", "The run failed")));
    });
    // A client that has seen a run end can count on its thread after a restart.
    this.#save();
    await this.#saving.catch((error: unknown) => run.push(custom("warning", { message: messageOf(error) })));
    this.#active = undefined;
    this.idleSince = performance.now();
    run.end(last);
    if (this.#live === undefined && this.#relay === undefined) void this.close();
    else this.#cancelIdle = after(this.#home.idleSessionMs, () => void this.close());
  }

  #save(): void {
    this.#saving = writeThread(this.#home.state, this.#record);
    this.#saving.catch(() => {});
  }

  async #sessionFor(options: SessionOptions, stop: AbortSignal): Promise<Session> {
    const settings = JSON.stringify(RESTARTING.map((key) => options[key as keyof SessionOptions]));
    if (this.#live?.settings === settings && !this.#live.hasFailed) return this.#live.session;
    await this.#closeSession();
    const interrupts = this.#interrupts;
    // A cancelled run ends a start that is under way, and leaves a session that has started alone.
    const starting = new AbortController();
    const forget = onAbort(stop, () => starting.abort());
    const forgetOwn = onAbort(options.signal, () => starting.abort());
    try {
      const own = {
        signal: starting.signal,
        onPermission: options.onPermission ?? interrupts.onPermission,
        onQuestion: options.onQuestion ?? interrupts.onQuestion,
        onEvent(event: AgentEvent): void {
          interrupts.note(event);
          return options.onEvent?.(event);
        },
      };
      const session = await openSession({ ...options, ...own }, this.#record.session);
      this.#live = { session, settings };
      void session.closed.then(() => {
        forgetOwn();
        if (this.#live?.session === session) this.#live = undefined;
      });
      return session;
    } catch (error) {
      forgetOwn();
      throw error;
    } finally {
      forget();
    }
  }

  #closeSession(): Promise<unknown> {
    // A session's `close` fails only for its recording, and no client is there to be told.
    if (this.#live !== undefined) this.#closing = this.#live.session.close().catch(() => {});
    this.#live = undefined;
    return this.#closing;
  }
}
