import { type JsonObject, obj, strings } from "../../support/json.ts";

/** The deny rules in the user's settings. The server applies them only when told (seen in 1.0.102). */
export function usersDenyRules(settings: JsonObject): JsonObject[] {
  const urls = strings(obj(settings.deniedUrls).value).map((argument) => ({ kind: "url", argument }));
  const rules = strings(obj(obj(settings.permissions).value).deny).map((rule) => {
    const [, kind = rule, argument = null] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
    return { kind, argument };
  });
  return [...urls, ...rules];
}
