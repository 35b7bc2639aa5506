import type { OwnPlace, ToolCall } from "../driver/contract.ts";
import { followLinks } from "../files/links.ts";
import { destinations, isInside } from "./paths.ts";

/** The places outside the project that the driver has named as the session's own. */
export class OwnPlaces {
  readonly #uses = new Map<string, OwnPlace["use"]>();

  get all(): OwnPlace[] {
    return [...this.#uses].map(([path, use]) => ({ path, use }));
  }

  add({ path, use }: OwnPlace): void {
    this.#uses.set(followLinks(path), use);
  }

  /** Whether everywhere that a path leads is such a place. A cassette of format 1 predates them. */
  hold(call: Pick<ToolCall, "isReader">, path: string, ...uses: OwnPlace["use"][]): boolean {
    const fits = (real: string): boolean =>
      [...this.#uses].some(([place, use]) => isInside(real, place) && (uses.length === 0 || uses.includes(use)));
    return call.isReader === undefined && this.#uses.size > 0 && destinations(path).every(fits);
  }
}
