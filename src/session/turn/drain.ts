import { inSeconds, settlesWithin, unlessAborted } from "../../support/waiting.ts";
import type { Runtime } from "../runtime.ts";

/** How long an agent has to stop a turn before its session is closed. */
const STOP_GRACE_MS = 5000;

/** Has the agent stop, and reads the rest of its turn so that none of it reaches the next. */
export async function drain(runtime: Runtime, prompted: Promise<unknown>): Promise<void> {
  // The denials of waiting calls go out first: some agents run a call that is answered after the interrupt.
  await runtime.answers.delivered();
  const interrupted = unlessAborted(runtime.connection.interrupt(), runtime.signal);
  if (await settlesWithin(Promise.allSettled([prompted, interrupted]), STOP_GRACE_MS)) return;
  const message = `${runtime.plan.driver.displayName} did not stop within ${inSeconds(STOP_GRACE_MS)}, so its session was closed.`;
  runtime.events.warn(message);
  await runtime.life.abandon(runtime.failure("timeout", message));
}
