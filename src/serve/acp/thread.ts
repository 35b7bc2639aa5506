import {
  type AgentEvent,
  capabilities,
  type PermissionDecision,
  type PromptInput,
  ReinsError,
  readSession,
  type Session,
  type SessionOptions,
  startSession,
} from "../../index.ts";
import { messageOf } from "../../support/errors.ts";
import type { JsonObject } from "../../support/json.ts";
import { realFolder } from "../../support/real-folder.ts";
import { onAbort } from "../../support/waiting.ts";
import { newsOf } from "../kit/news.ts";
import { optionsFor, SessionRecords, type Whereabouts } from "../kit/records.ts";
import type { Client, RequestEvent } from "./client.ts";
import { Settings } from "./settings.ts";
import { Updates } from "./updates.ts";

/** The failures that close a session, and after which it is worth starting the agent again. */
const PASSING = ["auth", "agent_crashed"];

/** One session as the client knows it. Its id stays, while the agent is started again or hands over to another. */
export class Thread {
  id = "";
  readonly settings: Settings;
  readonly #options: SessionOptions & { cwd: string };
  readonly #client: Client;
  readonly #records: SessionRecords;
  readonly #updates: Updates;
  readonly #requests = new Map<string, RequestEvent>();
  readonly #closing = new AbortController();
  /** What waits until the client knows the session's id. */
  #held: (() => void)[] | undefined = [];
  #session: Session | undefined;
  #starting: Promise<Session> | undefined;
  #whereabouts: Whereabouts | undefined;
  #hasHistory = false;
  #prompt: { cancel: AbortController; ended: Promise<unknown> } | undefined;

  constructor(options: SessionOptions & { cwd: string }, client: Client) {
    this.#options = options;
    this.#client = client;
    this.settings = new Settings(options);
    this.#records = new SessionRecords("acp", options.agent, options.cwd);
    this.#updates = new Updates(options.cwd, (update) => this.#update(update));
  }

  /** Starts a new session, or goes on with a stored one. `signal` gives that up. */
  async open(earlier: { id: string; replays: boolean } | undefined, signal: AbortSignal): Promise<void> {
    const forget = onAbort(signal, () => this.#closing.abort());
    try {
      if (earlier) await this.#recall(earlier.id, earlier.replays);
      await this.#live();
    } finally {
      forget();
    }
  }

  /** Sends what has been held back. */
  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const send of held) send();
  }

  notice(text: string): void {
    this.#whenKnown(() => this.#client.notice(this.id, text));
  }

  /** Resolves with the stop reason. A prompt that follows a cancelled one waits for its end. */
  prompt(prompt: PromptInput, withdrawn: AbortSignal): Promise<string> {
    const previous = this.#prompt;
    if (previous && !previous.cancel.signal.aborted)
      throw new ReinsError("turn_in_progress", "A prompt is still running. Wait for it, or cancel it.");
    const cancel = new AbortController();
    onAbort(withdrawn, () => cancel.abort());
    const running = (async (): Promise<string> => {
      await previous?.ended;
      try {
        const isComplete = await this.#run(prompt, cancel.signal);
        return isComplete && !cancel.signal.aborted ? "end_turn" : "cancelled";
      } catch (error) {
        if (cancel.signal.aborted) return "cancelled";
        throw error;
      } finally {
        if (this.#prompt?.cancel === cancel) this.#prompt = undefined;
      }
    })();
    this.#prompt = { cancel, ended: running.catch(() => {}) };
    return running;
  }

  cancel(): void {
    this.#prompt?.cancel.abort();
  }

  async set(setting: string, value: string): Promise<void> {
    await this.settings.set(await this.#live(), setting, value);
    if (setting === "mode") this.#update({ sessionUpdate: "current_mode_update", currentModeId: value });
    this.#sendSettings();
  }

  async close(): Promise<void> {
    this.cancel();
    this.#closing.abort();
    await this.#starting?.catch(() => {});
    await this.#session?.close();
    await this.#prompt?.ended;
  }

  /** A stored session of another folder is no more the client's to read than that folder is. */
  async #recall(id: string, replays: boolean): Promise<void> {
    const { agent, cwd } = this.#options;
    this.id = id;
    this.#hasHistory = true;
    this.#whereabouts = this.#records.find(id) ?? { agent, sessionId: id };
    const options = optionsFor(this.#options, this.#whereabouts);
    if (!replays && !(await capabilities(options.agent)).readSession.supported) return;
    const transcript = await readSession({
      ...options,
      id: this.#whereabouts.sessionId,
      signal: this.#closing.signal,
      onWarning: (message) => this.notice(message),
    });
    if (realFolder(transcript.cwd) !== cwd)
      throw new ReinsError("session_not_found", `There is no session ${id} in ${cwd}.`);
    if (replays) this.#updates.replay([...(transcript.earlier ?? []), ...transcript.turns]);
  }

  async #run(prompt: PromptInput, cancelled: AbortSignal): Promise<boolean> {
    const session = await this.#live();
    if (cancelled.aborted) return false;
    const turn = session.send(prompt);
    const forget = onAbort(cancelled, () => void turn.interrupt());
    try {
      // The events go out through `onEvent`, in order with the requests. This loop slows the agent to the client's pace.
      for await (const _ of turn) await this.#client.channel.drained();
      const isComplete = (await turn.result).status === "completed";
      this.#hasHistory ||= isComplete;
      if (isComplete) void this.#sendUsage(session);
      return isComplete;
    } catch (error) {
      if (error instanceof ReinsError && PASSING.includes(error.code)) await session.closed;
      throw error;
    } finally {
      forget();
      await this.#locate(session);
    }
  }

  #live(): Promise<Session> {
    if (this.#starting) return this.#starting;
    const again = (): void => {
      this.#starting = undefined;
    };
    this.#starting = this.#start();
    this.#starting.then(({ closed }) => closed.then(({ code }) => PASSING.includes(code) && again()), again);
    return this.#starting;
  }

  async #start(): Promise<Session> {
    const known = this.#whereabouts;
    const options = known ? optionsFor(this.#options, known) : this.#options;
    const agents = [options, ...(options.fallback ?? [])].map((one) => (typeof one === "string" ? one : one.agent));
    const able = await Promise.all(agents.map(capabilities));
    const asks = this.#client.showsForms && able.every(({ questions }) => questions.supported);
    const start = (resume: string | undefined): Promise<Session> =>
      startSession({
        ...options,
        resume,
        signal: this.#closing.signal,
        onEvent: (event) => this.#onEvent(event),
        onPermission: ({ callId }) => this.#approve(callId),
        onQuestion: asks ? ({ questions }) => this.#client.ask(this.id, questions) : undefined,
      });
    const session = await start(known?.sessionId).catch((error: unknown) => {
      // Some agents store a session only once it has a turn.
      const isEmpty = known && !this.#hasHistory && error instanceof ReinsError && error.code === "session_not_found";
      if (isEmpty) return start(undefined);
      throw error;
    });
    this.#session = session;
    this.id ||= session.id;
    try {
      await this.settings.restore(session, able[0]?.setModel.supported ?? false);
    } catch (error) {
      await session.close();
      throw error;
    }
    await this.#locate(session);
    return session;
  }

  /** Notes where the conversation is now. Only an id that the first agent would not know needs a record. */
  async #locate({ agent, id: sessionId }: Session): Promise<void> {
    const hasMoved = sessionId !== (this.#whereabouts?.sessionId ?? this.id);
    this.#whereabouts = { agent, sessionId };
    if (!hasMoved) return;
    await this.#records
      .save(this.id, this.#whereabouts)
      .catch((error) => this.notice(`Loading this session later will miss its turns from now on: ${messageOf(error)}`));
  }

  /** The request is shown as its event has it, where secrets are masked. */
  async #approve(callId: string): Promise<PermissionDecision> {
    const request = this.#requests.get(callId);
    return request ? this.#client.approve(this.id, request, this.#options.cwd) : { decision: "deny" };
  }

  #onEvent(event: AgentEvent): void {
    if (event.type === "permission_request") this.#requests.set(event.callId, event);
    if (event.type === "permission") this.#requests.delete(event.callId);
    const news = newsOf(event, this.#client.reword);
    if (news !== undefined) this.notice(news);
    if (event.type === "session_started") this.settings.usualModel ??= event.model;
    if (event.type === "agent_switched") {
      this.settings.dropModels();
      this.#sendSettings();
    }
    this.#updates.add(event);
  }

  /** The meter is an extra: the answer does not wait for it, and an agent may be unable to fill it. */
  async #sendUsage(session: Session): Promise<void> {
    const { usedTokens: used, maxTokens: size } = await session.contextUsage().catch(() => ({}) as JsonObject);
    const { costUsd } = session.usage;
    const cost = costUsd === undefined ? undefined : { amount: costUsd, currency: "USD" };
    if (Number.isInteger(used) && Number.isInteger(size) && !this.#closing.signal.aborted)
      this.#update({ sessionUpdate: "usage_update", used, size, cost });
  }

  #sendSettings(): void {
    this.#update({ sessionUpdate: "config_option_update", configOptions: this.settings.configOptions });
  }

  #update(update: JsonObject): void {
    this.#whenKnown(() => this.#client.update(this.id, update));
  }

  #whenKnown(send: () => void): void {
    if (this.#held) this.#held.push(send);
    else send();
  }
}
