import { ReinsError } from "../../core/errors.ts";
import type { ModelInfo } from "../../core/types.ts";
import { isObject, type JsonObject, num, obj, objects, str } from "../../support/json.ts";

const SECRET_NAME = /(key|token|secret|password|authorization)$/i;
/** Shorter values are placeholders, such as `public`, and masking them would garble answers. */
const SHORTEST_SECRET = 12;

/** In dollars for a million tokens. */
export type Price = Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;

export interface Model extends ModelInfo {
  providerID: string;
  modelID: string;
  /** Its levels of effort. */
  variants: string[];
  contextTokens: number | undefined;
  seesImages: boolean;
  price: Price | undefined;
  credentialSource: string;
}

/** The models in the reply to `GET /config/providers`. The reply also holds API keys, which go to `hide`. */
export function readModels(reply: unknown, hide: (secret: string) => void): Model[] {
  return objects(obj(reply).providers).flatMap((provider) => {
    for (const secret of secretsIn(provider)) hide(secret);
    const providerID = str(provider.id) ?? "";
    return Object.entries(obj(provider.models)).map(([modelID, model]) => ({
      id: `${providerID}/${modelID}`,
      displayName: str(obj(model).name),
      providerID,
      modelID,
      variants: Object.keys(obj(obj(model).variants)),
      contextTokens: num(obj(obj(model).limit).context) || undefined,
      seesImages: obj(obj(obj(model).capabilities).input).image !== false,
      price: priceIn(obj(obj(model).cost)),
      credentialSource: `provider ${providerID} (${str(provider.source) ?? "unknown source"})`,
    }));
  });
}

/** OpenCode lists a model whose price it does not know as free. */
function priceIn({ cache, ...cost }: JsonObject): Price | undefined {
  const rates = [cost.input, cost.output, obj(cache).read, obj(cache).write].map(num);
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = rates;
  return input + output > 0 ? { input, output, cacheRead, cacheWrite } : undefined;
}

function secretsIn(settings: JsonObject): string[] {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (isObject(value)) return secretsIn(value);
    const secret = SECRET_NAME.test(name) ? (str(value)?.replace(/^Bearer /i, "") ?? "") : "";
    return secret.length >= SHORTEST_SECRET ? secret : [];
  });
}

/** The model called `provider/model`, or just `model` where one provider has it. */
export function findModel(models: readonly Model[], name: string): Model {
  const exact = models.filter(({ id }) => id === name);
  const [model, ...others] = exact.length > 0 ? exact : models.filter(({ modelID }) => modelID === name);
  if (model !== undefined && others.length === 0) return model;
  const problem = model
    ? `Several of OpenCode's providers have the model "${name}". Name one, as in "${model.id}".`
    : `OpenCode has no model "${name}". Give one that "opencode models" lists, or log in to its provider.`;
  throw new ReinsError("model_not_found", problem);
}
