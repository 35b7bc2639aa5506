import {
  type AgentEvent,
  type PermissionMode,
  type PromptInput,
  ReinsError,
  type SendOptions,
  type Session,
  type SessionOptions,
  startSession,
  type Turn,
} from "../../index.ts";
import { flaggedOptions, type SessionFlags } from "../input/flagged-options.ts";
import { Memory } from "./memory.ts";

/** These belong to one agent. */
const OWN_FLAGS = /^(model|binary|arg|configDir|profile|claudeBinary|claudewheelBinary|script|fromPr|record|replay)$/;
/** These say how the first session begins. */
const OPENING = { resume: undefined, continueLast: undefined, fork: undefined, forkAt: undefined, history: undefined };

/** The options that the terminal supplies for a session of an agent. */
export type Handlers = (
  options: SessionOptions,
) => Promise<Partial<Pick<SessionOptions, "onPermission" | "onQuestion">>>;

/** One conversation, over as many sessions as it takes. The mode, the caps and the history go from each to the next. */
export class Chat {
  readonly memory: Memory;
  readonly spent = { costUsd: undefined as number | undefined, inputTokens: 0, outputTokens: 0 };
  /** The latest session, which may have ended. */
  session: Session | undefined;
  /** As the agent has last reported it. */
  model: string | undefined;
  /** How the agent at work is started. */
  options: SessionOptions;
  readonly #flags: SessionFlags;
  readonly #handlers: Handlers;
  #isOpen = false;
  #starting: AbortController | undefined;
  /** The latest session has had a prompt, so it can be resumed. */
  #hasSpoken = false;

  constructor(flags: SessionFlags, options: SessionOptions, handlers: Handlers) {
    [this.#flags, this.options, this.#handlers] = [flags, options, handlers];
    this.memory = new Memory(options);
  }

  get mode(): PermissionMode {
    return this.options.permissions?.mode ?? "ask";
  }

  /** What resumes the conversation, once there is one. */
  get resumeId(): string | undefined {
    return this.#hasSpoken ? this.session?.id : undefined;
  }

  abortStart(): void {
    this.#starting?.abort();
  }

  /** The session. After a crash, it is resumed. */
  async open(): Promise<Session> {
    return this.session && this.#isOpen ? this.session : this.#restart(this.options);
  }

  async send(prompt: PromptInput, options: SendOptions): Promise<Turn> {
    const session = await this.open();
    try {
      return session.send(prompt, options);
    } catch (error) {
      // It has ended, though its processes are still being stopped.
      if (!(error instanceof ReinsError && error.code === "session_closed")) throw error;
      return (await this.#restart(this.options)).send(prompt, options);
    }
  }

  /** Takes note of an event of a turn. */
  async follow(event: AgentEvent): Promise<void> {
    this.memory.add(event);
    if (event.type === "user_message") this.#hasSpoken = true;
    if (event.type === "agent_switched") {
      const { fallback = [] } = this.options;
      const entries = fallback.map((one) => (typeof one === "string" ? { agent: one } : one));
      const at = entries.findIndex(({ agent }) => agent === event.to);
      this.options = {
        ...(await this.#optionsOn(event.to, undefined)),
        ...entries[at],
        fallback: fallback.slice(at + 1),
      } as SessionOptions;
    }
    if (event.type === "result") this.model = event.result.model;
  }

  setMode(mode: PermissionMode): Promise<void> {
    return this.#change({ permissions: { ...this.options.permissions, mode } }, (session) => session.setMode(mode));
  }

  async setModel(model: string): Promise<void> {
    await this.#change({ model }, (session) => session.setModel(model));
    this.model = model;
  }

  /** Goes on with another agent. The one at work stays if the other cannot start. */
  async switchTo(agent: string, model: string | undefined): Promise<void> {
    const previous = this.session;
    const history = await this.memory.history(previous, this.options);
    await this.#start({ ...(await this.#optionsOn(agent, model)), history });
    [this.#hasSpoken, this.model] = [false, model];
    await previous?.close();
  }

  async #optionsOn(agent: string, model: string | undefined): Promise<SessionOptions> {
    const shared = Object.entries(this.#flags).filter(([name]) => !OWN_FLAGS.test(name));
    const options = await flaggedOptions({ ...Object.fromEntries(shared), agent, ...(model && { model }) });
    const { permissions, snapshots, fallback } = this.options;
    return { ...options, ...OPENING, permissions, snapshots, fallback };
  }

  /** Where a running session cannot take a change, it is resumed with the change. */
  async #change(changes: Partial<SessionOptions>, live: (session: Session) => Promise<void>): Promise<void> {
    const options = { ...this.options, ...changes } as SessionOptions;
    try {
      await live(await this.open());
      this.options = options;
    } catch (error) {
      if (!(error instanceof ReinsError && error.code === "unsupported" && this.#isOpen)) throw error;
      await this.#restart(options);
    }
  }

  async #restart(options: SessionOptions): Promise<Session> {
    const { session } = this;
    if (session && options.record !== undefined)
      throw new ReinsError(
        "unsupported",
        "This needs a new session, which would overwrite the cassette. Start the chat again.",
      );
    await session?.close();
    return this.#start(this.resumeId === undefined ? options : { ...options, ...OPENING, resume: this.resumeId });
  }

  async #start(options: SessionOptions): Promise<Session> {
    const { costUsd = 0, inputTokens, outputTokens } = this.spent;
    const left = (cap: number | undefined, used: number): number | undefined => {
      if (cap === undefined || cap > used) return cap && cap - used;
      throw new ReinsError(
        "budget_exceeded",
        "The chat has reached its cap. Start another, with --continue and a new cap.",
      );
    };
    const { budget } = options;
    this.#starting = new AbortController();
    const session = await startSession({
      ...options,
      ...(await this.#handlers(options)),
      budget: {
        ...budget,
        maxCostUsd: left(budget?.maxCostUsd, costUsd),
        maxTotalTokens: left(budget?.maxTotalTokens, inputTokens + outputTokens),
      },
      onEvent: (event) => this.#count(event),
      signal: this.#starting.signal,
    }).finally(() => (this.#starting = undefined));
    [this.session, this.options, this.#isOpen] = [session, options, true];
    void session.closed.then(() => {
      if (this.session === session) this.#isOpen = false;
    });
    return session;
  }

  #count(event: AgentEvent): void {
    if (event.type !== "usage") return;
    const { costUsd, inputTokens = 0, outputTokens = 0 } = event.usage;
    if (costUsd !== undefined) this.spent.costUsd = (this.spent.costUsd ?? 0) + costUsd;
    this.spent.inputTokens += inputTokens;
    this.spent.outputTokens += outputTokens;
  }
}
