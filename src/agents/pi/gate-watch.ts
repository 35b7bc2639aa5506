import type { Host } from "../../driver/contract.ts";
import { type JsonObject, label, parseObject, str } from "../../support/json.ts";
import { NAMES } from "./extension.ts";

/** Ends the session when the extension gets no answer, or when a call runs that it never asked about. */
export class GateWatch {
  readonly #host: Host;
  readonly #asked = new Set<unknown>();

  constructor(host: Host) {
    this.#host = host;
  }

  watch(frame: JsonObject): void {
    const { lose } = this.#host.process;
    if (frame.type === "agent_settled") this.#asked.clear();
    if (frame.title === NAMES.gate) this.#asked.add(parseObject(str(frame.placeholder) ?? "")?.toolCallId);
    if (frame.statusKey === NAMES.lost)
      lose("Pi got no answer from the gate, so it was stopped. Check your extensions.");
    if (frame.type !== "tool_execution_end" || frame.isError === true || this.#asked.has(frame.toolCallId)) return;
    lose(`Pi ran ${label(frame.toolName)} without asking the gate, so it was stopped. Check your extensions.`);
  }
}
