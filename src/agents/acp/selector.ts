import type { ModelInfo } from "../../core/types.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import type { RpcPeer } from "../../wire/rpc.ts";

/** Where agents without config options keep each setting. */
const OLDER_FORMS = {
  model: { state: "models", list: "availableModels", current: "currentModelId", key: "modelId" },
  mode: { state: "modes", list: "availableModes", current: "currentModeId", key: "modeId" },
} as const;

/** A session's model or mode: what it is, what it can be, and how to change it. */
export class Selector {
  current: string | undefined;
  choices: ModelInfo[];
  readonly #rpc: RpcPeer;
  readonly #category: "model" | "mode";
  readonly #sessionId: unknown;
  #configId: unknown;

  constructor(rpc: RpcPeer, category: "model" | "mode", session: JsonObject) {
    this.#rpc = rpc;
    this.#category = category;
    this.#sessionId = session.sessionId;
    const { state, list, current } = OLDER_FORMS[category];
    this.current = str(obj(session[state])[current]);
    this.choices = choicesOf(objects(obj(session[state])[list]));
    this.update(session);
  }

  /** Takes in anything that may hold `configOptions`. */
  update({ configOptions }: JsonObject): void {
    const option = objects(configOptions).find(({ category }) => category === this.#category);
    if (option === undefined) return;
    this.#configId = option.id;
    this.current = str(option.currentValue);
    this.choices = choicesOf(objects(option.options).flatMap((one) => (one.options ? objects(one.options) : [one])));
  }

  /** Throws unless the agent offers the setting at all. */
  assertOffered(): void {
    if (this.current !== undefined || this.choices.length > 0) return;
    throw unsupported(`This agent offers no choice of ${this.#category} over ACP. Use its own settings.`);
  }

  async set(value: string): Promise<void> {
    this.assertOffered();
    const [sessionId, configId, category] = [this.#sessionId, this.#configId, this.#category];
    if (configId !== undefined) await this.#rpc.request("session/set_config_option", { sessionId, configId, value });
    else await this.#rpc.request(`session/set_${category}`, { sessionId, [OLDER_FORMS[category].key]: value });
    this.current = value;
  }
}

function choicesOf(choices: JsonObject[]): ModelInfo[] {
  return choices.flatMap((one) => {
    const id = str(one.value ?? one.modelId ?? one.id);
    return id === undefined ? [] : { id, displayName: str(one.name) };
  });
}
