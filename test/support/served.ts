import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { onTestFinished } from "vitest";
import { agentsFolder } from "../../scripts/commands.mjs";
import { lines } from "../../src/wire/framing.ts";
import { scratch } from "./bench.ts";
import { BIN } from "./cli.ts";

const schemaFile = join(agentsFolder, "node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
const schema = JSON.parse(readFileSync(schemaFile, "utf8"));
const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $id: "acp", $defs: schema.$defs });

function assertFits(name, value) {
  assert.ok(name, `The schema has no type for ${JSON.stringify(value)}`);
  const validate = ajv.getSchema(`acp#/$defs/${name}`);
  assert.ok(validate(value), `${name}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`);
}

/**
 * Checks a frame against ACP's published schema. Its root takes any frame for an extension, so the type is chosen by
 * the method. `answered` is the method of the request that a reply is for.
 */
export function assertAcpFrame(frame, answered = undefined) {
  const typeOf = (method, ending) =>
    Object.keys(schema.$defs).find((name) => schema.$defs[name]["x-method"] === method && name.endsWith(ending));
  assert.equal(frame.jsonrpc, "2.0");
  if (frame.method) assertFits(typeOf(frame.method, "id" in frame ? "Request" : "Notification"), frame.params);
  else if (frame.error) assertFits("Error", frame.error);
  else assertFits(typeOf(answered, "Response"), frame.result);
}

/** A project, and the flags and environment with which the fake agent plays these steps in it. */
export function fakePlace(steps, files = {}) {
  const outside = scratch({ "script.json": { formatVersion: 1, steps } });
  const env = {
    PATH: process.env.PATH,
    HOME: outside,
    REINS_AGENT: "fake",
    REINS_SCRIPT: join(outside, "script.json"),
  };
  return { cwd: scratch(files), env };
}

/** Starts `reins serve` and speaks JSON-RPC with it. On ACP, a frame that does not fit the schema fails the test. */
export function serve(args, { cwd, env }) {
  const child = spawn(process.execPath, [BIN, "serve", ...args], { cwd, env: { REINS_OFFLINE: "1", ...env } });
  const exited = once(child, "close").then(([code]) => code);
  const waiting = new Map();
  const server = {
    child,
    exited,
    frames: [],
    stderr: "",
    /** Gives the result for a request of the server's. */
    answer: (_frame) => new Promise(() => {}),
    write: (frame) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`),
    notify: (method, params) => server.write({ method, params }),
    /** Resolves with the result, or with `{ error }`. */
    request(method, params, id = waiting.size + 1) {
      server.write({ id, method, params });
      const died = exited.then(() => assert.fail(`The server has exited: ${server.stderr}`));
      return Promise.race([new Promise((resolve) => waiting.set(id, { method, resolve })), died]);
    },
    end() {
      child.stdin.end();
      return exited;
    },
  };
  const onText = async (text) => {
    const frame = JSON.parse(text);
    server.frames.push(frame);
    if (!frame.method) waiting.get(frame.id)?.resolve(frame.result ?? { error: frame.error });
    else if ("id" in frame) server.write({ id: frame.id, result: await server.answer(frame) });
  };
  child.stdout.on("data", lines.split({ onText, onTooLong: assert.fail }).push);
  child.stdin.on("error", () => {});
  child.stderr.on("data", (text) => {
    server.stderr += text;
  });
  onTestFinished(async () => {
    await server.end();
    if (args[0] === "acp") for (const frame of server.frames) assertAcpFrame(frame, waiting.get(frame.id)?.method);
  });
  return server;
}

/** An editor that has shaken hands with `reins serve acp`. */
export async function editor(flags, place, clientCapabilities = {}) {
  const server = serve(["acp", ...flags], place);
  const hello = await server.request("initialize", { protocolVersion: 1, clientCapabilities });
  const updates = (kind) =>
    server.frames.flatMap(({ params }) => (params?.update?.sessionUpdate === kind ? params.update : []));
  return Object.assign(server, {
    hello,
    updates,
    said: (kind = "agent_message_chunk") =>
      updates(kind)
        .map(({ content }) => content.text)
        .join(""),
    asked: () => server.frames.filter(({ method }) => method === "session/request_permission"),
    open: (more = {}, method = "session/new") => server.request(method, { cwd: place.cwd, mcpServers: [], ...more }),
    prompt: (sessionId, text = "Go on.", id = undefined) =>
      server.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }, id),
  });
}

export const choose = (optionId) => ({ outcome: { outcome: "selected", optionId } });
