import { ReinsError } from "../../core/errors.ts";
import type { AgentEvent, ContextUsage, PermissionMode } from "../../core/types.ts";
import type { Ending } from "../../driver/contract.ts";
import { Chronicle } from "../../history/chronicle.ts";
import { handOver, roomIn } from "../../history/hand-over.ts";
import { unenforceable } from "../../policy/limits.ts";
import { messageOf } from "../../support/errors.ts";
import { refuse, say, type Words } from "../../support/problems.ts";
import { onAbort, settlesWithin } from "../../support/waiting.ts";
import type { Parts } from "../parts.ts";
import { expands, type Plan } from "../plan/plan.ts";
import type { Prepared } from "../plan/prepare.ts";
import { modeProblems } from "./fallbacks.ts";
import { Patience, sleepUntil } from "./patience.ts";
import { startSuccessor, switchTo } from "./take-over.ts";

/** How long an agent has to tell the size of its model's context. */
const CONTEXT_MS = 5000;

const GO_ON = "Check what is already done, do not do it again, and finish the rest. The request was:";
const TAKEN_OVER = `Another agent began the request below, and could not finish it. You are taking over, in the same folder. Its changes to files are in place, and its background commands may have been stopped. ${GO_ON}`;
const WAITED = `A usage limit stopped your work on the request below, and has now been lifted. Your changes to files are in place. ${GO_ON}`;

/** What makes a conversation outlast an agent: a history to hand over, agents in reserve, and the wait for a limit. */
export class Continuity {
  /** A successor is starting, or a limit is being waited out. */
  isRelieving = false;
  /** How many agents came before the one at work, those that could not start included. */
  position = 0;
  readonly #parts: Parts;
  readonly #fallbacks: number;
  readonly #reserves: Prepared[];
  readonly #chronicle: Chronicle;
  readonly #patience: Patience;
  /** Whether the agent at work knows the conversation. `sent` means that it may yet drop the prompt that told it. */
  #briefing: "due" | "sent" | "done";

  constructor(parts: Parts, { plan, history, fallbacks = [] }: Prepared) {
    this.#parts = parts;
    this.#reserves = [...fallbacks];
    this.#fallbacks = fallbacks.length;
    this.#patience = new Patience(plan.options.waitForLimitMs ?? 0);
    this.#chronicle = new Chronicle((path) => plan.policy.hides(path));
    this.#chronicle.addTurns(parts.secrets.maskOwn(history ?? []));
    this.#briefing = history === undefined ? "done" : "due";
    if (history !== undefined && this.#chronicle.steps.length === 0)
      plan.warnings.push("The history holds no message or tool call, so nothing is handed over.");
    parts.events.tap = (event) => this.#see(event);
  }

  get reserves(): Plan[] {
    return this.#reserves.map(({ plan }) => plan);
  }

  /** Learns the turns of a resumed session, which no event of this one tells, for a successor's sake. */
  async recall(): Promise<void> {
    const { agent, events, secrets } = this.#parts;
    const { driverOptions, options } = agent.plan;
    if (this.#fallbacks === 0 || driverOptions.history === undefined || options.replay !== undefined) return;
    try {
      this.#chronicle.addTurns(secrets.maskOwn(await (await import("./recall.ts")).recall(agent)));
    } catch (error) {
      agent.signal.throwIfAborted();
      events.warn(`A fallback would not know this session's earlier turns. ${messageOf(error)}`);
      this.note("The turns before this one could not be read.");
    }
  }

  /** Throws unless every agent in reserve could keep to this mode. */
  assertMode(mode: PermissionMode): void {
    for (const { policy, driver, options } of this.reserves) {
      const problem = options.permissions?.bestEffort ? undefined : unenforceable(policy, driver.capabilities, mode);
      refuse([...modeProblems(mode), ...(problem === undefined ? [] : [problem])], "unsupported");
    }
  }

  /** Something that a successor must know, and that no event tells. */
  note(text: string): void {
    this.#chronicle.note(text);
  }

  /** The conversation so far, if the agent at work does not know it. */
  async briefing(expand: boolean): Promise<string | undefined> {
    const { agent, events, backpressure } = this.#parts;
    if (this.#briefing === "done" || this.#chronicle.steps.length === 0) return undefined;
    let context: ContextUsage | undefined;
    const { driver, options } = agent.plan;
    // In a replay no model gets the text, so its size does not matter.
    const mayAsk = driver.capabilities.contextUsage.supported && options.replay === undefined;
    const asked = mayAsk ? agent.connection.contextUsage?.() : undefined;
    const told = Promise.resolve(asked).then((usage) => (context = usage));
    await backpressure.liftFor(settlesWithin(told, CONTEXT_MS));
    const { text, cuts } = handOver(this.#chronicle, roomIn(context ?? {}), expands(driver, expand));
    if (cuts !== undefined) events.warn(cuts);
    return text;
  }

  /** A prompt is on its way, with the briefing if one was due. A command may never reach the model. */
  prompted(expand: boolean): void {
    const mayBeLost = expand || this.#parts.agent.plan.driver.forgetsFailedTurns;
    if (this.#briefing !== "done") this.#briefing = mayBeLost ? "sent" : "done";
  }

  /** Whether another agent, or time, might cure an ending. */
  mayRelieve(ending: Ending): ending is ReinsError {
    const { life, spending } = this.#parts;
    if (!(ending instanceof ReinsError) || spending.stopped || life.cause) return false;
    const { code, retryable } = ending;
    return code === "rate_limited" || code === "billing" || (code === "provider_error" && retryable);
  }

  /** Hands over, or else waits. Resolves with what to tell the agent that is then at work, or nothing if neither helps. */
  async relieve(failure: ReinsError, stopping: AbortSignal): Promise<string | undefined> {
    this.isRelieving = true;
    try {
      if (await this.#handOver(failure, stopping)) return TAKEN_OVER;
      return (await this.#wait(failure, stopping)) ? WAITED : undefined;
    } finally {
      this.isRelieving = false;
    }
  }

  async #handOver(failure: ReinsError, stopping: AbortSignal): Promise<boolean> {
    const parts = this.#parts;
    for (let candidate = this.#reserves[0]; candidate && parts.spending.mayGoOn(); candidate = this.#reserves[0]) {
      stopping.throwIfAborted();
      const { displayName } = candidate.plan.driver;
      const next = await startSuccessor(parts, candidate, stopping).catch((error: unknown) => {
        // It stays in reserve for a later turn.
        stopping.throwIfAborted();
        parts.life.signal.throwIfAborted();
        parts.events.warn(`${displayName} could not take over. ${messageOf(error)}`);
      });
      this.#reserves.shift();
      if (!next) continue;
      this.position = this.#fallbacks - this.#reserves.length;
      this.#briefing = "due";
      this.#patience.renew();
      await switchTo(parts, next, failure);
      return true;
    }
    return false;
  }

  async #wait({ code, message, retryAt }: ReinsError, stopping: AbortSignal): Promise<boolean> {
    const { agent, events } = this.#parts;
    if (code !== "rate_limited" || !agent.plan.options.waitForLimitMs) return false;
    const giveUp = (why: Words): false => {
      events.warn(say`The turn did not wait for the limit, because ${why}.`);
      return false;
    };
    if (retryAt === undefined) return giveUp("the agent gave no time for its reset");
    // A recorded time has long passed, so a replay does as its recording did, at once.
    const replayed = agent.link.waitedOut?.() ? Date.now() : undefined;
    const until = agent.plan.options.replay === undefined ? this.#patience.until(retryAt) : replayed;
    if (until === undefined) return giveUp(say`its reset is later than {waitForLimitMs} allows`);
    const delayMs = Math.max(0, until - Date.now());
    events.publish({ type: "retry", attempt: ++this.#patience.waits, delayMs, code, message });
    const ended = new AbortController();
    const forgets = [stopping, agent.signal].map((signal) => onAbort(signal, () => ended.abort(signal.reason)));
    await sleepUntil(until, ended.signal)
      .catch(() => ended.signal.throwIfAborted())
      .finally(() => forgets.map((forget) => forget()));
    return true;
  }

  #see(event: AgentEvent): void {
    this.#chronicle.add(event);
    if (event.type === "result") this.#patience.renew();
    if (event.type !== "text" && event.type !== "tool_call") return;
    this.#patience.renew();
    if (this.#briefing === "sent") this.#briefing = "done";
  }
}
