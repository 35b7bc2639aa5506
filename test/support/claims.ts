import { expect } from "vitest";

/** Holds a driver to the capabilities that it claims, and to those that it does not. */
export function claimsOf(capabilities) {
  const shown = new Set();
  const able = (capability) => capabilities[capability].supported;
  return {
    /** Asks without showing anything, for a scenario that only leans on a capability. */
    able,
    /** Runs `proof` if the driver claims the capability, and `refusal` if not. The one that runs must assert something. */
    async shows(capability, { proof, refusal }) {
      expect([typeof proof, typeof refusal], `both branches of ${capability}`).toEqual(["function", "function"]);
      const before = expect.getState().assertionCalls;
      await (able(capability) ? proof : refusal)();
      if (expect.getState().assertionCalls === before) throw new Error(`Nothing was asserted about ${capability}.`);
      shown.add(capability);
    },
    expectAllShown: () => expect([...shown].sort()).toEqual(Object.keys(capabilities).sort()),
  };
}

/** The refusal of most capabilities. */
export const isUnsupported = (attempt) => () =>
  expect(async () => attempt()).rejects.toMatchObject({ code: "unsupported" });

/** The branches of a capability that shows as one fact being so or not. */
export const whether = (fact) => ({
  proof: () => expect(fact).toBe(true),
  refusal: () => expect(fact).toBe(false),
});
