import { expect, test } from "vitest";
import { failureOf } from "../support/bench.ts";
import { claimsOf, whether } from "../support/claims.ts";

const CAPABILITIES = { fork: { supported: true }, steer: { supported: false, reason: "It cannot." } };

test("a capability is shown only by a branch that asserts something and passes", async () => {
  const { shows, expectAllShown } = claimsOf(CAPABILITIES);
  expect((await failureOf(shows("fork", { proof() {}, refusal() {} }))).message).toContain("Nothing was asserted");
  await expect(shows("fork", { proof: whether(true).proof })).rejects.toThrow("both branches");
  await expect(shows("steer", whether(true))).rejects.toThrow();
  await shows("fork", whether(true));
  expect(expectAllShown).toThrow();
  await shows("steer", whether(false));
  expectAllShown();
});
