import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { BIN, loadedBy } from "../support/cli.ts";
import { fakePlace } from "../support/served.ts";

test("only its own command loads a server", async () => {
  const servers = async (...args) => {
    const { code, loaded } = await loadedBy(args, fakePlace([]));
    return [code, ...new Set(loaded.match(/(?<=dist\/serve\/)\w+/g))];
  };
  expect(await servers(join(root, "dist/index.js"))).toEqual([0]);
  expect(await servers(BIN, "--help")).toEqual([0]);
  expect(await servers(BIN, "serve", "mcp")).toEqual([0, "mcp", "kit"]);
});
