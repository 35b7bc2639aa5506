import { ReinsError } from "../../core/errors.ts";
import { Tail } from "../../process/tail.ts";
import { compact } from "../../support/json.ts";
import { onAbort, settlesWithin } from "../../support/waiting.ts";
import { POLITE_STEP_MS } from "../lifecycle.ts";
import type { Parts } from "../parts.ts";
import type { Plan } from "../plan/plan.ts";
import type { Prepared } from "../plan/prepare.ts";
import { Runtime } from "../runtime.ts";
import { startAgent } from "../start-agent.ts";

/** Gives a plan what has changed in the session's policy since it began. */
function inherit({ policy, driver, options, driverOptions }: Plan, from: Plan): void {
  policy.mode = from.policy.mode;
  if (policy.mode === "read-only" && driver.capabilities.untrustedProject.supported)
    driverOptions.trustProject = options.trustProject ?? false;
  for (const rule of from.policy.remembered.filter((one) => !policy.remembered.includes(one))) {
    try {
      policy.remember([rule]);
    } catch {
      // The rule is in the other agent's terms, so such a call is asked about again.
    }
  }
}

/** Starts an agent beside the one at work, which stays in charge if that fails or `stopping` fires. */
export async function startSuccessor(parts: Parts, prepared: Prepared, stopping: AbortSignal): Promise<Runtime> {
  const { plan } = prepared;
  const current = parts.agent.plan;
  inherit(plan, current);
  parts.events.noise = new Tail();
  const next = new Runtime(parts, prepared);
  const forget = onAbort(stopping, () => void next.stop(new ReinsError("aborted", "The start was aborted.")));
  const after = async (): Promise<void> => {
    while (plan.policy.mode !== current.policy.mode) {
      plan.policy.mode = current.policy.mode;
      await next.connection.setMode?.(undefined);
    }
  };
  await parts.backpressure.liftFor(startAgent(next, { after })).finally(forget);
  return next;
}

/** Puts a started agent to work, and ends the one that failed. */
export async function switchTo(parts: Parts, next: Runtime, failure: ReinsError): Promise<void> {
  const { agent: previous, life, events, spending, backpressure } = parts;
  parts.agent = next;
  life.connect(next.connection);
  const { code, message, retryAt } = failure;
  const [from, to] = [previous.plan.options.agent, next.plan.options.agent];
  events.publish(compact({ type: "agent_switched", from, to, code, message, retryAt: retryAt?.toISOString() }));
  next.announce?.();

  await next.hooks.takeOver(previous.hooks);
  await backpressure.liftFor(settlesWithin(Promise.resolve(previous.connection.close?.()), POLITE_STEP_MS));
  await previous.stop(failure);
  previous.ledger.endTurn();
  spending.follow(next.plan);
  await next.hooks.sessionStart(next.connection, next.plan.driverOptions.history !== undefined);
}
