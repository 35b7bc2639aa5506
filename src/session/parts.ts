import { ReinsError } from "../core/errors.ts";
import type { Recorder } from "../snapshots/recorder.ts";
import { onAbort } from "../support/waiting.ts";
import { Spending } from "./budget/spending.ts";
import { CallIds } from "./calls/call-ids.ts";
import type { Continuity } from "./continuity/continuity.ts";
import { Backpressure } from "./events/backpressure.ts";
import { EventStream } from "./events/event-stream.ts";
import { Secrets } from "./events/secrets.ts";
import { Lifecycle } from "./lifecycle.ts";
import type { Prepared } from "./plan/prepare.ts";
import { Runtime } from "./runtime.ts";

/** The parts that last for a whole session, whichever agent is at work. The budget and the caller's signal can end it. */
export class Parts {
  readonly life = new Lifecycle((cause) => Promise.all([...this.running].map((agent) => agent.stop(cause))));
  readonly backpressure = new Backpressure((paused) => {
    for (const { link } of this.running) link.setPaused(paused);
  });
  readonly ids = new CallIds();
  /** The agent at work, and during a hand-over also the other. */
  readonly running = new Set<Runtime>();
  readonly secrets: Secrets;
  readonly events: EventStream;
  readonly spending: Spending;
  /** Present with `snapshots`. */
  readonly recorder: Recorder | undefined;
  /** The agent at work. */
  agent: Runtime;
  /** Present with `history`, `fallback` or `waitForLimitMs`. */
  continuity: Continuity | undefined;
  /** Why a recording of the session was not saved. */
  unsaved: ReinsError | undefined;

  constructor(prepared: Prepared) {
    const { life } = this;
    const { plan, fallbacks = [] } = prepared;
    const { options } = plan;
    this.secrets = new Secrets({});
    for (const { driverOptions } of [plan, ...fallbacks.map((one) => one.plan)]) {
      this.secrets.addVariables(driverOptions.env);
      this.secrets.addServers(driverOptions.mcpServers);
    }
    this.events = new EventStream(options, this.secrets, life.inContext);
    this.spending = new Spending(plan, this.events, (error) => {
      if (life.lastTurn?.inProgress) life.lastTurn.stop(error);
      else if (life.state !== "starting") void life.close(error);
    });
    this.recorder = plan.recorder;
    this.agent = new Runtime(this, prepared);
    const forgetSignal = onAbort(options.signal, () => {
      const [isStart, cause] = [life.state === "starting", options.signal?.reason];
      const error = new ReinsError("aborted", `The ${isStart ? "start" : "session"} was aborted.`, { cause });
      life.lastTurn?.stop(error);
      void (isStart ? life.abandon(error) : life.close(error));
    });
    void life.closed.then(forgetSignal);
  }
}
