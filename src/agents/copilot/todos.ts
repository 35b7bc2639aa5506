import type { Host } from "../../driver/contract.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { messageOf } from "../../support/errors.ts";
import type { SessionRequest } from "./turns.ts";

/** Copilot keeps its to-do list in a database, and says only that it has changed (seen in 1.0.102). */
export class Todos {
  /** Resolves once every change so far has been reported. */
  reported: Promise<void> = Promise.resolve();
  readonly #request: SessionRequest;
  readonly #host: Host;

  constructor(request: SessionRequest, host: Host) {
    this.#request = request;
    this.#host = host;
  }

  read(): void {
    const { events, signal } = this.#host;
    this.reported = this.reported
      .then(() => this.#request("session.plan.readSqlTodos"))
      .then(
        ({ rows }) =>
          Array.isArray(rows) ? events.emit({ type: "plan", items: planItems(rows, "title") }) : undefined,
        (error: unknown) =>
          signal.aborted ? undefined : events.warn(`The plan could not be read: ${messageOf(error)}`),
      );
  }
}
