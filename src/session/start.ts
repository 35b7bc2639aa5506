import { Parts } from "./parts.ts";
import type { Prepared } from "./plan/prepare.ts";
import { LiveSession } from "./session.ts";
import { startAgent } from "./start-agent.ts";

async function withCassette(prepared: Prepared): Promise<Prepared> {
  const { record, replay } = prepared.plan.options;
  if ((record ?? replay) === undefined) return prepared;
  return { ...prepared, cassette: (await import("../cassettes/cassette.ts")).openCassette(prepared.plan) };
}

/** Starts a session's first agent. When it fails, nothing is left running. */
export async function openSession(given: Prepared): Promise<LiveSession> {
  const fallbacks = await Promise.all((given.fallbacks ?? []).map(withCassette));
  const prepared = { ...(await withCassette(given)), fallbacks };
  const { plan, hooks, history } = prepared;
  const isContinued = history !== undefined || fallbacks.length > 0 || Boolean(plan.options.waitForLimitMs);
  const module = isContinued ? await import("./continuity/continuity.ts") : undefined;
  const parts = new Parts(prepared);
  const { life, events, spending, agent } = parts;
  parts.continuity = module && new module.Continuity(parts, prepared);
  await startAgent(agent, {
    async before() {
      for (const message of [...plan.warnings, ...hooks.warnings]) events.warn(message);
      for (const one of fallbacks) await spending.assertPriced(one.plan.driverOptions.model, undefined, one.plan);
      if (plan.recorder) await plan.recorder.open(life.signal);
    },
    async after() {
      life.connect(agent.connection);
      await parts.continuity?.recall();
      await agent.hooks.sessionStart(agent.connection, plan.driverOptions.history !== undefined);
    },
  });
  life.moveTo("idle");
  return new LiveSession(parts);
}
