// The steps of the build after which an application's bundler finds all of reins by following imports.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./commands.mjs";

/** The programs that other processes run. Each becomes the text that `#embedded/<name>` exports. */
const PROGRAMS = {
  reaper: "process/reaper",
  "pi-extension": "agents/pi/extension",
  "opencode-plugin": "agents/opencode/gate/plugin",
  "gemini-preload": "agents/gemini/preload/main",
};

const dist = (...path) => join(root, "dist", ...path);
const common = { absWorkingDir: root, bundle: true, platform: "node", format: "esm", target: "node20", write: false };

/** An ESM bundle has no `require`, so each of Node's modules is imported instead. */
const importsForRequires = {
  name: "imports-for-requires",
  setup(bundler) {
    const namespace = "builtin";
    bundler.onResolve({ filter: /.*/ }, ({ path, kind }) =>
      isBuiltin(path) && kind === "require-call" ? { path: path.replace(/^node:/, ""), namespace } : undefined,
    );
    bundler.onLoad({ filter: /.*/, namespace }, ({ path }) => ({
      contents: path.endsWith("?esm")
        ? `export { default } from "node:${path.slice(0, -4)}";`
        : `module.exports = require("${path}?esm").default;`,
    }));
    bundler.onResolve({ filter: /\?esm$/ }, ({ path }) => ({ path, namespace }));
  },
};

function licencesOf({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  return [...folders].map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
    const file = readdirSync(join(root, folder)).find((one) => /^licen[cs]e/i.test(one));
    return `/*! ${name} ${version}\n\n${readFileSync(join(root, folder, file), "utf8")}*/\n`;
  });
}

/** These packages break in an application's bundle: they call `require` in ESM, or with a path that no bundler sees. */
async function vendor(name) {
  const { outputFiles, metafile } = await build({
    ...common,
    entryPoints: [`src/vendored/${name}`],
    mainFields: ["module", "main"],
    define: { __filename: '"reins"' },
    plugins: [importsForRequires],
    metafile: true,
  });
  writeFileSync(dist("vendored", name.replace(/ts$/, "js")), licencesOf(metafile).join("") + outputFiles[0].text);
}

export async function embed() {
  mkdirSync(dist("embedded"));
  const write = (name, text) =>
    writeFileSync(dist("embedded", `${name}.js`), `export default ${JSON.stringify(text)};\n`);
  write("skill", readFileSync(join(root, "skills", "reins", "SKILL.md"), "utf8"));
  for (const [name, path] of Object.entries(PROGRAMS))
    write(name, (await build({ ...common, entryPoints: [`src/${path}.ts`] })).outputFiles[0].text);
  await Promise.all(
    readdirSync(join(root, "src", "vendored")).flatMap((name) => (name.endsWith(".ts") ? vendor(name) : [])),
  );
}

/** Removes the declarations that no entry point leads to. They would be a third of the package. */
export function dropInnerTypes() {
  const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const needed = new Set(Object.values(exports).flatMap(({ types }) => (types ? join(root, types) : [])));
  for (const path of needed)
    for (const [, target] of readFileSync(path, "utf8").matchAll(/"(\.\.?\/[^"]+)\.[jt]s"/g))
      needed.add(join(path, "..", `${target}.d.ts`));
  for (const name of readdirSync(dist(), { recursive: true }))
    if (/\.d\.c?ts$/.test(name) && !needed.has(dist(name))) rmSync(dist(name));
}
