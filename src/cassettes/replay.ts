import type { Link } from "../driver/contract.ts";
import { obj, str } from "../support/json.ts";
import { deferred } from "../support/waiting.ts";
import { differences } from "./compare.ts";
import { type PlayContext, Playhead } from "./playhead.ts";
import { type Machine, machineOf, restore } from "./privacy/placeholders.ts";
import { Relay } from "./relay.ts";
import type { Subject } from "./start.ts";
import type { Entry, Tape } from "./tape.ts";

/** What the players of both formats share. Neither starts a process. */
export abstract class Replay extends Relay {
  protected readonly tape: Tape;
  protected readonly subject: Subject;
  protected readonly context: PlayContext;
  protected readonly playhead: Playhead;
  protected readonly machine: Machine;
  readonly #ended = deferred<string>();
  #stderr = "";

  constructor(live: Link, tape: Tape, subject: Subject, context: PlayContext) {
    super(live);
    this.tape = tape;
    this.subject = subject;
    this.context = context;
    this.machine = machineOf(subject.driverOptions);
    this.playhead = new Playhead(tape, context, {
      isOptional: (entry) => this.isOptional(entry),
      deliver: (entry) => (entry.kind === "exit" ? this.#exit(entry) : this.deliver(entry)),
    });
  }

  protected abstract isOptional(entry: Entry): boolean;
  protected abstract deliver(entry: Entry): void;

  override get ended(): Promise<string> {
    return this.#ended.promise;
  }

  override get stderr(): string {
    return this.#stderr;
  }

  override setPaused = (paused: boolean): void => this.playhead.setPaused(paused);
  override stop = async (): Promise<void> => this.playhead.stop();

  protected restored(value: unknown): unknown {
    return restore(value, this.machine);
  }

  protected differences(recorded: unknown, actual: unknown): string[] {
    return differences(recorded, actual, this.machine);
  }

  /** Takes the entry of a kind that has this very value. */
  protected take(kind: string, actual: unknown, candidates = this.playhead.due(kind)): Entry | undefined {
    return this.playhead.take(kind, actual, candidates, ({ value }) => this.differences(value, actual));
  }

  /** The decisions about a call that have yet to be made again. */
  protected decisionsOn(callId: unknown): Entry[] {
    return this.playhead.due("decision").filter(({ value }) => obj(value).callId === callId);
  }

  #exit({ value }: Entry): void {
    const { how, stderr } = obj(this.restored(value));
    this.#stderr = str(stderr) ?? "";
    this.#ended.resolve(str(how) ?? "exited");
  }
}
