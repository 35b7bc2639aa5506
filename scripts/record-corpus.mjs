// Records the sessions of test/cassettes/corpus.mjs that have no cassette yet, on the pinned CLIs and the scripted model.
// The argument is the folder of a built reins, such as a checkout of a release. Default: this one.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { CORPUS, playSession } from "../test/cassettes/corpus.mjs";
import { openCodeOverAcp, shell } from "../test/support/opencode-acp.mjs";
import { agentsBin, root } from "./commands.mjs";

const [, , built = root, only = ""] = process.argv;
const load = (entry) => import(pathToFileURL(resolve(built, "dist", entry)).href);
const { agentNames, capabilities, startSession } = await load("index.js");
const { startScriptedModel } = await load("testing/index.js");
const formatVersion = (await capabilities("claude-terminal")).cassettes.supported ? 2 : 1;
process.env.PATH = agentsBin + delimiter + process.env.PATH;

/** The vendors' descriptions and instructions are theirs, so they stay out of this repository. */
function withoutProse(line) {
  const isProse = (key, text) => /description|instructions|hint$/i.test(key) && text.length > 40;
  // The long texts of reins' own all ask for JSON.
  const isLong = (key, text) => /^(content|text|summary)$/.test(key) && /(\S+ ){24}/.test(text) && !/JSON/.test(text);
  const kept = (key, text) => (isProse(key, text) ? "(left out)" : isLong(key, text) ? `${text.slice(0, 60)}…` : text);
  return JSON.stringify(JSON.parse(line), (key, value) => (typeof value === "string" ? kept(key, value) : value));
}

function inOpenCodesTerms({ shell: command, tool, ...step }) {
  return { ...step, ...(command && shell(command)), ...(tool && { tool: { ...tool, name: `reins_${tool.name}` } }) };
}

async function record(agent, session, path) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "corpus-")));
  const [cwd, file] = [join(folder, "project"), join(folder, "cassette.jsonl")];
  execFileSync("git", ["init", "-q", cwd]);
  writeFileSync(join(cwd, "notes.txt"), "noted\n");
  const model = await startScriptedModel();
  try {
    const isAcp = agent === "acp";
    const base = isAcp ? openCodeOverAcp(await model.options("claude")) : await model.options(agent);
    const script = (steps) => model.play(isAcp ? steps.map(inOpenCodesTerms) : steps);
    await playSession(session, (options) => startSession({ ...base, cwd, ...options, record: file }), script);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, readFileSync(file, "utf8").replace(/.+/g, withoutProse));
  } finally {
    await model.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

for (const agent of agentNames) {
  const able = await capabilities(agent);
  for (const [name, session] of Object.entries(CORPUS)) {
    const path = join(root, "test/fixtures/formats", `cassettes-${formatVersion}`, agent, `${name}.jsonl`);
    const isPossible = able.cassettes.supported && able[session.needs ?? "cassettes"].supported;
    const isMeant = session.except !== agent && (session.only ?? agent) === agent;
    if (!isPossible || !isMeant || existsSync(path) || !path.includes(only)) continue;
    const outcome = await record(agent, session, path).then(
      () => "recorded",
      (error) => {
        process.exitCode = 1;
        return error.message;
      },
    );
    process.stdout.write(`${agent} ${name}: ${outcome}\n`);
  }
}
