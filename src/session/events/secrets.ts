import type { ServerTable } from "../../driver/contract.ts";
import { COMMON_TOOLS } from "../../driver/tool-table.ts";
import { credentialsIn } from "../../process/environment.ts";
import { hasSecretShape, isAboutSecret, isSecretName } from "../../support/secret-shapes.ts";

// A short value, such as POSTGRES_PASSWORD=postgres, is an ordinary word too, and masking it would garble answers.
const SHORTEST_AMBIENT_SECRET = 12;

const SHORTEST_NAMED_SECRET = 6;
// A header is more often a secret than not, so a long one needs no telling name.
const SECRET_HEADER = /key|token|secret|pass|auth|credential|cookie/i;
const PLAIN_HEADER = /^(accept|content-type|user-agent)$/i;

/** The fields in which reins gives a word or an id of its own. */
const OWN_FIELDS = new Set(
  "type status code decision by change outcome source metric costSource agent option callId parentCallId messageId sessionId turnId".split(
    " ",
  ),
);
/** The fields whose keys are the agent's or the model's. */
const FOREIGN_FIELDS = new Set(["input", "output", "raw"]);

/** A shorter end of a secret is more likely the start of an ordinary word. */
const SHORTEST_LEFTOVER = 4;

const MASK = "[secret]";

/** The characters that frames have most of, the commonest last. */
const COMMON = "zqjxwvk-bfgymh0123456789upldcrisaon_te";

/** A secret from its rarest character on. A search stops at each match of its first character, so this is found faster. */
function probeFor(secret: string): string {
  const ranks = secret.split("").map((character) => COMMON.indexOf(character));
  return secret.slice(ranks.indexOf(ranks.reduce((least, rank) => Math.min(least, rank))));
}

const withoutScheme = (value: string): string => value.replace(/^(Bearer|Basic|Token) +/i, "");
const isPath = (value: string): boolean => /^(~|\.*)\//.test(value);

/** The values that must not leave the session in events or errors. */
export class Secrets {
  /** Each as it is and as JSON spells it, longest first. */
  #values: string[] = [];
  #searches: { probe: string; secret: string }[] = [];

  constructor(env: Readonly<Record<string, string>>) {
    this.addVariables(env);
  }

  /** Adds the values of variables that are named like credentials. */
  addVariables(env: Readonly<Record<string, string>>): void {
    const named = Object.fromEntries(Object.entries(env).filter(([name]) => !isAboutSecret(name)));
    for (const value of credentialsIn(named, SHORTEST_AMBIENT_SECRET)) this.add(value);
  }

  /** Adds what may be secret in the servers' variables, headers and addresses. */
  addServers(servers: ServerTable): void {
    for (const server of Object.values(servers)) {
      const fields = Object.entries(server.type === "stdio" ? server.env : {});
      if (server.type === "http") {
        const { password, searchParams } = new URL(server.url);
        fields.push(["password", password], ...searchParams);
        for (const [name, value] of Object.entries(server.headers)) {
          const isLong = withoutScheme(value).length >= SHORTEST_AMBIENT_SECRET && !isPath(value);
          fields.push([(isLong && !PLAIN_HEADER.test(name)) || SECRET_HEADER.test(name) ? "secret" : "", value]);
        }
      }
      for (const [name, value] of fields) {
        const isSecret = isSecretName(name) || hasSecretShape(value);
        if (isSecret && withoutScheme(value).length >= SHORTEST_NAMED_SECRET) this.add(withoutScheme(value));
      }
    }
  }

  add(secret: string): void {
    if (secret === "") return;
    const values = new Set([...this.#values, secret, JSON.stringify(secret).slice(1, -1)]);
    this.#values = [...values].sort((a, b) => b.length - a.length);
    this.#searches = this.#values.map((one) => ({ probe: probeFor(one), secret: one }));
  }

  get values(): readonly string[] {
    return this.#values;
  }

  occurIn(text: string): boolean {
    for (const { probe, secret } of this.#searches) if (text.includes(probe) && text.includes(secret)) return true;
    return false;
  }

  /** How much of a text that may go on can be masked by itself: the cut is inside no secret, whatever follows. */
  safeLength(text: string): number {
    let cut = text.length;
    for (let before = -1; cut !== before; ) {
      before = cut;
      for (const secret of this.#values) {
        const first = secret.charAt(0);
        for (
          let at = text.indexOf(first, cut - secret.length + 1);
          at >= 0 && at < cut;
          at = text.indexOf(first, at + 1)
        )
          if (secret.startsWith(text.slice(at, at + secret.length))) cut = at;
      }
    }
    return cut;
  }

  /** Masks the end of a secret with which a text begins, for a text whose own start may have been missed. */
  maskLeftover(text: string): string {
    let longest = 0;
    for (const secret of this.#values) {
      for (let length = secret.length; length >= SHORTEST_LEFTOVER && length > longest; length--)
        if (text.startsWith(secret.slice(-length))) longest = length;
    }
    return longest === 0 ? text : MASK + text.slice(longest);
  }

  /** `value` with every secret masked, at any depth. What holds none is returned as it is, not copied. */
  mask<Value>(value: Value): Value {
    return this.#masked(value, false);
  }

  /** The same for an event, a result or an error, whose type, codes and ids stay as they are. */
  maskOwn<Value>(value: Value): Value {
    return this.#masked(value, true);
  }

  #masked<Value>(value: Value, isOwn: boolean): Value {
    if (typeof value === "string") {
      return this.#values.reduce((text, secret) => text.replaceAll(secret, MASK), value as string) as Value;
    }
    if (typeof value !== "object" || value === null || this.#values.length === 0) return value;
    let copy: Record<string, unknown> | undefined;
    for (const [key, field] of Object.entries(value)) {
      if (isOwn && (OWN_FIELDS.has(key) || (key === "tool" && COMMON_TOOLS.includes(field)))) continue;
      const masked = this.#masked(field, isOwn && !FOREIGN_FIELDS.has(key));
      if (masked === field) continue;
      copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
      copy[key] = masked;
    }
    return (copy ?? value) as Value;
  }
}
