import { type AgentEvent, readSession, type Session, type SessionOptions, type TranscriptTurn } from "../../index.ts";

const HANDED_OVER = /^(user_message|text|discarded|tool_call|tool_result|file_changed|plan|agent_switched|result)$/;

/** The conversation of a chat, across its agents. */
export class Memory {
  #turns: TranscriptTurn[] = [{ prompt: "", events: [] }];
  /** What the user has done to the files. No agent's store keeps that. */
  readonly #notes: string[] = [];
  /** The first session began with a past that no event has told. */
  #isPartial: boolean;
  readonly #given: SessionOptions["history"];

  constructor({ history, resume, continueLast }: SessionOptions) {
    this.#given = history;
    this.#isPartial = (history ?? resume) !== undefined || continueLast === true;
  }

  add(event: AgentEvent): void {
    if (HANDED_OVER.test(event.type)) this.#turns.at(-1)?.events.push({ ...event, raw: undefined });
  }

  note(text: string): void {
    this.#notes.push(text);
    this.add({ type: "user_message", text });
  }

  /** What the next agent must know. `options` are those of `session`, whose store is read if the events are not all. */
  async history(session: Session | undefined, options: SessionOptions): Promise<SessionOptions["history"]> {
    const isUntouched = this.#turns.every(({ events }) => events.length === 0);
    if (isUntouched && (this.#given !== undefined || !this.#isPartial)) return this.#given;
    if (this.#isPartial && session !== undefined) {
      const { cwd, configDir, binary } = options;
      const { earlier = [], turns } = await readSession({
        agent: session.agent,
        id: session.id,
        cwd,
        configDir,
        binary,
      });
      const notes = this.#notes.map((prompt) => ({ prompt, events: [] }));
      [this.#turns, this.#isPartial] = [[...earlier, ...turns, ...notes, { prompt: "", events: [] }], false];
    }
    return {
      formatVersion: 1,
      agent: options.agent,
      sessionId: session?.id ?? "",
      cwd: options.cwd ?? ".",
      turns: this.#turns,
    };
  }
}
