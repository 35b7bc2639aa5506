import { isDeepStrictEqual } from "node:util";
import type { NativeCall, ToolCall } from "../../driver/contract.ts";
import type { LiveOutput } from "./live-output.ts";

/** How many ids are remembered from earlier turns. Providers that repeat ids use only a few. */
const MOST_REMEMBERED = 1000;

export interface CallEntry {
  /** Its `callId` is unique in the session. */
  call: ToolCall;
  /** The id by which the agent knows it. */
  nativeId: string;
  /** `deferred` leaves it to the agent's own settings. */
  gate: "unseen" | "deciding" | "deferred" | "decided";
  finished: boolean;
  /** The agent has sent its result. */
  answered?: boolean;
  /** Its in-process tool has been started. */
  claimed?: boolean;
  output?: LiveOutput | undefined;
  denial?: string | undefined;
  /** The input as the agent's frames and as the gate's request gave it. The two can differ. */
  inputs: { frame?: unknown; gate?: unknown };
}

/** How word of a call arrives. An agent repeats a `frame` for one call, and an `approval` follows the `gate`. */
export type Channel = "frame" | "gate" | "approval";

const inputOf = ({ nativeTool, nativeInput }: NativeCall): unknown => [nativeTool, nativeInput];

/** Tells calls apart that the model gave one id, as some servers do with `call_0`. */
export class CallIds {
  /** This turn's calls, by the agent's id. */
  readonly #entries = new Map<string, CallEntry[]>();
  readonly #uses = new Map<string, number>();

  /** The call that a report is about. If it is a new one, `make` gets an id for it. */
  find(native: NativeCall, channel: Channel, make: (callId: string) => CallEntry): CallEntry {
    const entries = this.#entries.get(native.callId) ?? [];
    const entry = known(entries, inputOf(native), channel) ?? make(this.#nextId(native.callId));
    if (!entries.includes(entry)) this.#entries.set(native.callId, [...entries, entry]);
    if (channel !== "approval") entry.inputs[channel] = inputOf(native);
    return entry;
  }

  /** The call that a result belongs to. Only some agents send one for a call that was denied. */
  answered(nativeId: string, error: string | undefined): CallEntry | undefined {
    const waiting = this.#entries.get(nativeId)?.filter(({ answered }) => !answered) ?? [];
    const running = waiting.filter(({ finished }) => !finished);
    const isParent = ({ call }: CallEntry): boolean => running.some((one) => one.call.parentCallId === call.callId);
    const entry =
      waiting.find(({ denial }) => denial && error?.includes(denial)) ??
      running.find((one) => !isParent(one)) ??
      waiting.at(-1);
    return entry && Object.assign(entry, { answered: true });
  }

  /** The call of this id that runs now. Of a subagent's call and its parent, that is the later. */
  running(nativeId: string): CallEntry | undefined {
    return this.#entries.get(nativeId)?.findLast(({ finished }) => !finished);
  }

  /** The id under which the call that started a subagent was reported. */
  parent(nativeId: string | undefined): string | undefined {
    const entries = this.#entries.get(nativeId ?? "");
    return (entries?.findLast(({ call }) => call.tool === "subagent") ?? entries?.at(-1))?.call.callId ?? nativeId;
  }

  isCurrent(entry: CallEntry): boolean {
    return this.#entries.get(entry.nativeId)?.includes(entry) ?? false;
  }

  endTurn(): void {
    this.#entries.clear();
  }

  #nextId(nativeId: string): string {
    const use = (this.#uses.get(nativeId) ?? 0) + 1;
    this.#uses.delete(nativeId);
    this.#uses.set(nativeId, use);
    if (this.#uses.size > MOST_REMEMBERED) this.#uses.delete(this.#uses.keys().next().value ?? "");
    return use === 1 ? nativeId : `${nativeId}#${use}`;
  }
}

function known(entries: CallEntry[], input: unknown, channel: Channel): CallEntry | undefined {
  const last = entries.at(-1);
  if (channel === "frame") {
    // A call that this takes for the last one is still told apart when it reaches the gate.
    const isNew = last?.answered && last.inputs.frame !== undefined && !isDeepStrictEqual(last.inputs.frame, input);
    return isNew ? undefined : last;
  }
  const open = entries.filter(({ answered, finished }) => !answered && (channel === "approval" || !finished));
  const same = open.findLast(({ inputs }) => isDeepStrictEqual(inputs.gate ?? inputs.frame, input));
  return same ?? (channel === "approval" ? open.at(-1) : open.find(({ gate }) => gate === "unseen"));
}
