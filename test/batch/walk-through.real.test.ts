import { expect, test } from "vitest";
import { branchesIn, fakeGh, IDENTITY, repository } from "../support/batch.ts";
import { git, realAgent, writeFiles } from "../support/bench.ts";
import { commandFolder } from "../support/cli.ts";
import { blocks, playConsole } from "../support/docs.ts";

const OLD = 'const fs = require("node:fs");\n';
const NEW = 'import fs from "node:fs";\n';

test("the walk-through in the docs takes three repositories to pull requests", { timeout: 200_000 }, async () => {
  const [t, gh] = [await realAgent("claude"), fakeGh()];
  t.write({ "repos.csv": blocks("csv")[0] });
  writeFiles(t.home, IDENTITY);
  const origins = ["api", "web", "cli"].map((name) => {
    const more = name === "cli" ? "console.log(__dirname);\n" : "";
    const origin = repository({ "package.json": { type: "module" }, "index.js": OLD + more });
    git(t.cwd, "clone", "-q", origin, `repos/${name}`);
    return origin;
  });
  // The model reads the file, makes the one change that it was asked for, and says that it is done.
  function reply({ userTexts, toolResults }) {
    const isRetry = userTexts.join().includes("Replace __dirname");
    const [oldText, newText] = isRetry ? ["__dirname", "import.meta.dirname"] : [OLD, NEW];
    return (
      [{ read: "index.js" }, { edit: { path: "index.js", oldText, newText } }][toolResults.length] ?? {
        text: "It is ESM now.",
      }
    );
  }
  t.model.play([{ reply, times: "forever" }]);
  const { env } = t.options();
  const place = { cwd: t.cwd, env: { ...env, PATH: `${commandFolder()}:${gh.PATH.split(":")[0]}:${env.PATH}` } };
  expect(await playConsole("docs/batches.md", place)).toEqual([0, 0, 1, 0, 0, 0, 0]);
  expect(origins.map((origin) => git(origin, "show", `${branchesIn(origin)[0]}:index.js`))).toEqual([
    NEW,
    NEW,
    `${NEW}console.log(import.meta.dirname);\n`,
  ]);
  expect(gh.opened()).toMatchObject(Array(3).fill({ body: "It is ESM now.", base: "main", draft: "" }));
  expect(t.modelSaw("__dirname is not defined")).toBe(true);
});
