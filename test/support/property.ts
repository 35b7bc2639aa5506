import fc from "fast-check";

/** Checks a property with a fixed seed, so that a failure can be repeated. */
export function holds(property, numRuns = 300) {
  return fc.assert(property, { seed: 20261225, numRuns });
}
