import type { ServerState } from "../../driver/contract.ts";
import { lookUp } from "../../support/json.ts";
import { Pulse } from "../../support/waiting.ts";
import { GATE_SERVER } from "./gate.ts";

const STATES: Readonly<Record<string, ServerState["status"]>> = {
  ready: "connected",
  failed: "failed",
  cancelled: "disabled",
};

/** How far the MCP servers of the session's own thread have come. */
export class ServerStates {
  /** The servers that are part of reins, and no news to the caller. */
  readonly own = [GATE_SERVER];
  readonly #states = new Map<string, ServerState["status"]>();
  readonly #changed = new Pulse();

  get all(): ServerState[] {
    return [...this.#states].map(([name, status]) => ({ name, status }));
  }

  /** Returns whether the server has just failed. */
  update(name: string, state: unknown): boolean {
    if (this.own.includes(name)) return false;
    const [before, status] = [this.#states.get(name), lookUp(STATES, state) ?? "pending"];
    this.#states.set(name, status);
    this.#changed.fire();
    return status === "failed" && before !== status;
  }

  /** A turn waits only a second for servers, and then goes on without their tools (seen in 0.177.3). */
  async settled(names: readonly string[]): Promise<void> {
    while (names.some((name) => (this.#states.get(name) ?? "pending") === "pending")) await this.#changed.next;
  }
}
