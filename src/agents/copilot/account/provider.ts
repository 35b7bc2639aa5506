import type { JsonObject } from "../../../support/json.ts";

type Environment = Readonly<Record<string, string>>;

/** The user's own model provider. The server does not read these variables itself (seen in 1.0.102). */
export function providerFrom(env: Environment, hide: (secret: string) => void): JsonObject | undefined {
  const text = (name: string): string | undefined => env[`COPILOT_PROVIDER_${name}`] || undefined;
  const count = (name: string): number | undefined => Number(text(name)) || undefined;
  const baseUrl = text("BASE_URL");
  if (baseUrl === undefined) return undefined;
  const apiVersion = text("AZURE_API_VERSION");
  const headers = headersIn(text("HEADERS") ?? "");
  // Masking a short value, such as a tenant's name, would garble answers.
  for (const value of Object.values(headers)) if (value.length >= 12) hide(value);
  return {
    baseUrl,
    type: text("TYPE") ?? "openai",
    wireApi: text("WIRE_API"),
    transport: text("TRANSPORT"),
    apiKey: text("API_KEY"),
    apiKeyCommand: text("API_KEY_COMMAND"),
    bearerToken: text("BEARER_TOKEN"),
    azure: apiVersion && { apiVersion },
    modelId: text("MODEL_ID"),
    wireModel: text("WIRE_MODEL"),
    maxPromptTokens: count("MAX_PROMPT_TOKENS"),
    maxOutputTokens: count("MAX_OUTPUT_TOKENS"),
    headers,
  };
}

/** The variable that holds the provider's credential, in Copilot's order of precedence. */
export function providerCredential(env: Environment): string | undefined {
  const names = ["BEARER_TOKEN", "API_KEY_COMMAND", "API_KEY"].map((name) => `COPILOT_PROVIDER_${name}`);
  return names.find((name) => env[name]);
}

function headersIn(text: string): Record<string, string> {
  const pairs = text.split(/\r?\n|\\n/).flatMap((line) => {
    const colon = line.indexOf(":");
    return colon > 0 ? [[line.slice(0, colon).trim(), line.slice(colon + 1).trim()]] : [];
  });
  return Object.fromEntries(pairs);
}
