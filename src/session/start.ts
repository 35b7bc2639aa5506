import type { Driver } from "../driver/driver.ts";
import { asReinsError, ReinsError } from "../core/errors.ts";
import { after, inSeconds, onAbort, unlessAborted } from "../support/waiting.ts";
import { refuseIfOffline } from "../driver/offline.ts";
import { loadFiles } from "./plan/load-files.ts";
import { type LoadedHooks, loadHooks } from "./load-hooks.ts";
import { type AnyOptions, type Plan, planSession, watchCalls } from "./plan/plan.ts";
import { Runtime } from "./runtime.ts";
import { LiveSession } from "./session.ts";

const DEFAULT_START_MS = 60_000;

export interface Prepared {
  plan: Plan;
  hooks: LoadedHooks;
}

/** Checks the options, and reads the files that they name. It starts nothing. */
export async function prepareSession(
  driver: Driver,
  options: AnyOptions,
  moreProblems: readonly string[],
): Promise<Prepared> {
  const plan = planSession(driver, options, moreProblems);
  if (plan.command.length > 0) await refuseIfOffline(driver, plan.driverOptions.env);
  await loadFiles(plan);
  const hooks = await loadHooks(plan);
  if (hooks.hooks.some(({ point }) => point === "beforeTool")) watchCalls(plan);
  return { plan, hooks };
}

/** Starts an agent and shakes hands with it. When it fails, nothing is left running. */
export async function openSession({ plan, hooks }: Prepared): Promise<LiveSession> {
  const { driver, options } = plan;
  const hasCassette = (options.record ?? options.replay) !== undefined;
  const cassette = hasCassette ? (await import("../cassettes/cassette.ts")).openCassette(plan) : undefined;
  const runtime = new Runtime(plan, hooks, cassette);
  const { host } = runtime;
  const { displayName } = driver;
  const { signal, timeouts: { startMs = DEFAULT_START_MS } = {} } = options;

  let starting = true;
  const late = new ReinsError("start_failed", `${displayName} did not finish starting within ${inSeconds(startMs)}.`);
  const cancelTimer = after(startMs, () => runtime.abort(late));
  const forgetSignal = onAbort(signal, () => {
    runtime.abort(new ReinsError("aborted", "The start was aborted.", { cause: signal?.reason }));
  });
  runtime.onLost = (error) =>
    runtime.abort(error.code === "agent_crashed" ? new ReinsError("start_failed", error.message) : error);
  void runtime.link.ended.then((how) => {
    if (!starting) return;
    const explained = driver.explainExit?.(runtime.lastOutput, plan.driverOptions);
    runtime.abort(explained ?? runtime.failure("start_failed", `${displayName} ${how} while starting.`));
  });

  try {
    host.signal.throwIfAborted();
    for (const message of [...plan.warnings, ...hooks.warnings]) host.emit({ type: "warning", message });
    await runtime.spending.assertPriced(plan.driverOptions.model);
    const connection = await unlessAborted(driver.open(plan.driverOptions, host), host.signal);
    await unlessAborted(runtime.spending.assertPriced(connection.info.model, connection), host.signal);
    cancelTimer();
    runtime.connection = connection;
    await runtime.hooks.sessionStart(plan.driverOptions.history !== undefined);
    host.signal.throwIfAborted();
    return new LiveSession(runtime, connection);
  } catch (thrown) {
    const error = asReinsError(thrown, "start_failed", `${displayName} could not be started`);
    runtime.abort(error);
    await runtime.release().catch(() => {});
    await runtime.hooks.release(runtime.connection && { point: "sessionEnd", cause: error.code });
    // A question that waits for its answer has no line end, so it is only read once the agent has stopped.
    throw error === late ? runtime.failure(late.code, late.message) : runtime.complete(error);
  } finally {
    starting = false;
    cancelTimer();
    forgetSignal();
  }
}
