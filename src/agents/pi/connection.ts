import type { Connection, DriverOptions, Host } from "../../driver/contract.ts";
import { imagesUnseen, providerError, sessionNotFound } from "../../driver/kit/failures.ts";
import { type JsonObject, num, obj, objects, parseObject, str, strings } from "../../support/json.ts";
import { say, startFailed, unsupported } from "../../support/problems.ts";
import { PendingRequests, RequestError, UNTIMED } from "../../wire/pending.ts";
import { toArgs } from "./args.ts";
import { Changes } from "./changes.ts";
import { Decoder } from "./decoder.ts";
import { NAMES } from "./extension.ts";
import { GateWatch } from "./gate-watch.ts";
import { answerRequest } from "./requests.ts";
import { setUpFor } from "./set-up.ts";
import { type Command, Turns } from "./turns.ts";
import { mcpServers, skillFolders } from "./user-files.ts";

const nameOf = ({ provider, id }: JsonObject): string => `${str(provider)}/${str(id)}`;

export async function connect(options: DriverOptions, host: Host): Promise<Connection> {
  const { cwd, history } = options;
  const places = { cwd, home: options.home };
  const { userServers, projectServers } = host.process.observe("settings", () => mcpServers(options, places));
  const stored = [...userServers, ...projectServers].map(({ name }) => name);
  const ownServers = Object.keys(options.mcpServers).map((name) => ({ name, enabled: true }));
  const around = { ...places, servers: [...stored, ...Object.keys(options.mcpServers)] };
  const changes = new Changes();
  const decoder = new Decoder(host.events.emit, around, changes);
  const pending = new PendingRequests(host.signal);
  let lastId = 0;
  let hello: JsonObject | undefined;

  const command: Command = async (type, fields, timeoutMs) => {
    const id = String(++lastId);
    send({ ...fields, id, type });
    return obj(await pending.expect(id, type, timeoutMs));
  };
  const turns = new Turns(command, (message) => decoder.failureOf(message));
  const gate = new GateWatch(host);

  function onFrame(frame: JsonObject): void {
    const { type, id } = frame;
    if (type === "response") {
      if (frame.success === true) pending.resolve(id, frame.data);
      else pending.reject(id, new RequestError(str(frame.error) ?? "Unknown error"));
    } else if (type === "extension_ui_request") {
      if (frame.statusKey === NAMES.hello) hello = parseObject(str(frame.statusText) ?? "");
      const answer = answerRequest(frame, { host, around, changes });
      void answer?.then((fields) => send({ type: "extension_ui_response", id, ...fields }));
    }
    turns.watch(frame);
    decoder.decode(frame);
    gate.watch(frame);
  }

  const env = {
    [NAMES.setUp]: await host.process.privateFile("set-up.json", JSON.stringify(setUpFor(options, stored))),
  };
  const send = await host.process.launch({ args: await toArgs(options, host, places), env, onFrame });

  let state = await command("get_state", {}, UNTIMED);
  if (hello === undefined) {
    throw startFailed(say`Pi did not load the extension that carries the gate. Check {args}.`);
  }
  if (history !== undefined) {
    // With nothing to continue Pi starts afresh, and it takes an id for the beginning of one.
    const missing =
      history.id === undefined ? state.messageCount === 0 : !history.fork && state.sessionId !== history.id;
    if (missing) throw sessionNotFound(history.id, cwd);
    if ((history.id === undefined && history.fork) || history.cut !== undefined) {
      const { cancelled } = await (history.cut ? command("fork", { entryId: history.cut }) : command("clone"));
      if (cancelled === true) throw startFailed("An extension of Pi cancelled the fork.");
      state = await command("get_state");
    }
  }
  await settleThinking(options, command, host);

  const info = {
    sessionId: str(state.sessionId) ?? "",
    agentVersion: str(hello.version),
    model: state.model ? nameOf(obj(state.model)) : undefined,
  };
  host.events.emit({
    type: "session_started",
    ...info,
    // They connect in the background, and one that fails shows as a warning.
    mcpServers: [...userServers, ...ownServers].map(({ name, enabled }) => ({
      name,
      status: enabled ? "pending" : "disabled",
    })),
    credentialSource: str(hello.credentialSource),
  });
  for (const path of skillFolders(options, places)) host.events.emit({ type: "own_place", path, use: "read" });

  const models = async (): Promise<JsonObject[]> => objects((await command("get_available_models")).models);
  async function findModel(name: string): Promise<JsonObject | undefined> {
    const all = await models();
    return all.find((one) => nameOf(one) === name) ?? all.find(({ id }) => id === name);
  }
  let current = obj(state.model);

  return {
    info,
    ready: () => turns.working.cleared(),
    async prompt(prompt) {
      if (prompt.images.length > 0 && !strings(current.input).includes("image")) throw imagesUnseen(info.model);
      return turns.run(prompt);
    },
    steer: (text) => turns.steer(text),
    async reportsCost(name) {
      const { input, output } = obj((name === info.model ? current : await findModel(name))?.cost);
      return Boolean(input || output);
    },
    interrupt: () => turns.interrupt(),
    async control(method, params) {
      if (method === "bash" || method === "extension_ui_response") {
        throw unsupported(`Pi's "${method}" command would pass the gate by. Use a prompt.`);
      }
      return command(method, params);
    },
    async setModel(name) {
      const model = await findModel(name);
      if (model === undefined) throw providerError({ code: "model_not_found", message: `Pi has no model "${name}"` });
      await command("set_model", { provider: model.provider, modelId: model.id });
      [current, info.model] = [model, nameOf(model)];
      await settleThinking(options, command, host);
    },
    async contextUsage() {
      const { tokens, contextWindow } = obj((await command("get_session_stats")).contextUsage);
      return { usedTokens: num(tokens), maxTokens: num(contextWindow) };
    },
    listModels: async () => (await models()).map((model) => ({ id: nameOf(model), displayName: str(model.name) })),
  };
}

/** Effort and thinking are one level in Pi, which it moves to the nearest that the model has without a word. */
async function settleThinking({ effort, thinking }: DriverOptions, command: Command, host: Host): Promise<void> {
  if (effort === undefined && thinking === undefined) return;
  const current = async (): Promise<string | undefined> => str((await command("get_state")).thinkingLevel);
  const before = await current();
  const wanted = thinking === false ? "off" : (effort ?? (before === "off" ? "medium" : before));
  if (before !== wanted) await command("set_thinking_level", { level: wanted });
  const level = await current();
  const { warn } = host.events;
  if (level !== wanted) warn(`This model has no thinking level "${wanted}" in Pi, so its effort is "${level}".`);
  if (thinking === false && effort !== undefined)
    warn(say`In Pi, "thinking: false" stops all reasoning, so {effort} has no effect.`);
}
