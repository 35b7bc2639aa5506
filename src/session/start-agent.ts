import { ReinsError } from "../core/errors.ts";
import { refuseIfOld } from "../driver/kit/versions.ts";
import type { Bounds } from "../sandbox/bounds.ts";
import { asReinsError, messageOf } from "../support/errors.ts";
import { startFailed } from "../support/problems.ts";
import { after, inSeconds, unlessAborted } from "../support/waiting.ts";
import { hostFor } from "./host.ts";
import type { Runtime } from "./runtime.ts";

const DEFAULT_START_MS = 60_000;

async function claim(runtime: Runtime, sessionId: string): Promise<void> {
  const { plan, signal, events } = runtime;
  if (!plan.driver.writersOf || plan.command.length === 0) return;
  const { claimSession } = await import("./writer-lock.ts");
  const writers = await plan.driver.writersOf(sessionId, plan.driverOptions);
  signal.throwIfAborted();
  runtime.unclaim?.();
  try {
    runtime.unclaim = claimSession(plan, sessionId, writers);
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    events.warn(`reins cannot tell whether this session is open elsewhere: ${messageOf(error)}`);
  }
}

async function confine(runtime: Runtime, bounds: Bounds): Promise<void> {
  const { Confinement } = await import("./calls/confinement.ts");
  runtime.signal.throwIfAborted();
  runtime.confinement = new Confinement(runtime, bounds);
  await runtime.confinement.open();
}

/** Work that is part of a start, and fails it. The start's deadline does not cover `after`. */
export interface StartSteps {
  before?(): Promise<void>;
  after(): Promise<void>;
}

/** Starts an agent and shakes hands with it. When it fails, nothing of that agent is left running. */
export async function startAgent(runtime: Runtime, steps: StartSteps): Promise<void> {
  const { plan, signal, spending } = runtime;
  const { driver, driverOptions, options } = plan;
  const { startMs = DEFAULT_START_MS } = options.timeouts ?? {};
  const late = startFailed(`${driver.displayName} did not finish starting within ${inSeconds(startMs)}.`);
  const cancelTimer = after(startMs, () => void runtime.fail(late));
  try {
    signal.throwIfAborted();
    await steps.before?.();
    await spending.assertPriced(driverOptions.model, undefined, plan);
    const { id, fork } = driverOptions.history ?? {};
    if (id !== undefined && !fork) await claim(runtime, id);
    if (plan.bounds) await confine(runtime, plan.bounds);
    const host = hostFor(runtime);
    const connection = await unlessAborted(runtime.link.open?.(host) ?? driver.open(driverOptions, host), signal);
    if (options.replay === undefined) refuseIfOld(driver, connection.info.agentVersion);
    await unlessAborted(spending.assertPriced(connection.info.model, connection, plan), signal);
    if (connection.info.sessionId !== id) await claim(runtime, connection.info.sessionId);
    cancelTimer();
    runtime.connection = connection;
    await steps.after();
    signal.throwIfAborted();
    runtime.isStarting = false;
  } catch (thrown) {
    cancelTimer();
    const error = asReinsError(thrown, "start_failed", `${driver.displayName} could not be started`);
    await runtime.fail(error);
    // A question that waits for its answer has no line end, so it is only read once the agent has stopped.
    throw error === late ? runtime.failure(late.code, late.message) : runtime.complete(error);
  }
}
