// Checks the package as users get it: its metadata, its types, its API against the committed report,
// and a real turn after installing it from a tarball and from a git URL. `--update` rewrites the report.
// `--release` records in api/released/ what this version offers.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";
import { checkHygiene } from "./check-hygiene.mjs";
import { agentsBin, root, run } from "./commands.mjs";

const release = process.argv.includes("--release");
const update = release || process.argv.includes("--update");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const reportFolder = join(root, "api", release ? `released/${version}` : "");
const say = (text) => process.stdout.write(`${text}\n`);
const folder = mkdtempSync(join(tmpdir(), "reins-package-"));
const ending = new AbortController();
process.on("exit", () => {
  ending.abort();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

function checkApi(name, entry) {
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(root, "package.json"),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: join(root, "dist", entry),
      newlineKind: "lf",
      compiler: {
        overrideTsconfig: {
          files: [join(root, "dist", entry)],
          compilerOptions: {
            module: "nodenext",
            lib: ["es2023", "esnext.disposable"],
            types: ["node"],
            skipLibCheck: true,
          },
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder,
        reportTempFolder: folder,
        // A release's report is compiled by itself, so it needs the types that the entry point does not export.
        includeForgottenExports: release,
      },
    },
  });
  const { succeeded } = Extractor.invoke(config, { localBuild: update });
  assert.ok(
    succeeded,
    `api/${name}.api.md is out of date. If the change is meant, run: npm run check:package -- --update`,
  );
  const report = readFileSync(join(root, "api", `${name}.api.md`), "utf8");
  assert.doesNotMatch(report, /@public \(undocumented\)/, "Every export needs a doc comment.");
  assert.doesNotMatch(report, /^import /m, "No dependency's types may leak out.");
}

/** Installs the package in a new project, and gives that project's folder. */
async function install(source) {
  const project = mkdtempSync(join(folder, "project-"));
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  const args = ["install", "--no-audit", "--no-fund", "--loglevel=error", source];
  await promisify(execFile)("npm", args, { cwd: project, signal: ending.signal });
  return project;
}

async function checkInstalled(project) {
  const { startScriptedModel } = await import("../dist/testing/index.js");
  const model = await startScriptedModel([{ text: "Installed.", times: "forever" }]);
  try {
    const cwd = join(project, "work");
    mkdirSync(cwd);
    const prints = async (agent, command, ...args) => {
      const env = {
        ...(await model.options(agent)).env,
        PATH: [dirname(process.execPath), agentsBin, process.env.PATH].join(delimiter),
      };
      assert.equal((await promisify(execFile)(command, args, { cwd, env })).stdout, "Installed.\n");
    };
    await prints("claude", join(project, "node_modules", ".bin", "reins"), "ask", "-a", "claude", "Hello");
    const program =
      'import { ask } from "reins"; import "reins/testing"; import "reins/ai-sdk"; import "reins/batch"; import "reins/http"; console.log((await ask("Hello", { agent: "codex" })).text);';
    await prints("codex", process.execPath, "--input-type=module", "-e", program);
    // No optional peer is installed here, so nothing above has loaded one.
    await assert.rejects(
      promisify(execFile)(process.execPath, ["--input-type=module", "-e", 'import "reins/otel";'], { cwd }),
      /Cannot find package '@opentelemetry\/api'/,
    );
  } finally {
    await model.close();
  }
}

// For a git URL, npm installs the development tools and builds. That is the longest step, so it runs beside the rest.
const fromGit = update ? undefined : install(`git+${pathToFileURL(root).href}`);

// Packing builds the package.
const [{ filename, files }] = JSON.parse(
  execFileSync("npm", ["pack", "--json", "--foreground-scripts=false", "--pack-destination", folder], { cwd: root }),
);
const tarball = join(folder, filename);
if (release) {
  mkdirSync(reportFolder, { recursive: true });
  writeFileSync(
    join(reportFolder, "flags.json"),
    execFileSync(process.execPath, [join(root, "scripts/list-flags.mjs")], { env: {} }),
  );
}
checkApi("reins", "index.d.ts");
for (const name of ["testing", "batch", "temporal", "ai-sdk", "otel"]) checkApi(`reins-${name}`, `${name}/index.d.ts`);
checkApi("reins-http", "serve/http/index.d.ts");
if (!update) {
  run(join(root, "node_modules", ".bin", "publint"), ["--strict", tarball]);
  run(join(root, "node_modules", ".bin", "attw"), [
    tarball,
    "--profile",
    "esm-only",
    "--no-definitely-typed",
    "--quiet",
  ]);
  run("tar", ["-xzf", tarball, "-C", folder]);
  await checkHygiene(
    join(folder, "package"),
    files.map(({ path }) => path),
    "files of the tarball",
  );
  await checkInstalled(await install(tarball));
  say("Installed from the tarball, the command and the library each ran a turn.");
  await checkInstalled(await fromGit);
  say("Installed from the last commit by git URL, the command and the library each ran a turn.");
}
