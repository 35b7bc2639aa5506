import type { ServerTable } from "../core/mcp.ts";
import { credentialsIn } from "../process/environment.ts";

// A short value, such as POSTGRES_PASSWORD=postgres, is an ordinary word too, and masking it would garble answers.
const SHORTEST_AMBIENT_SECRET = 12;

// What a server is given is more often a secret than not, so a long value needs no telling name.
const SERVER_SECRET_NAME = /key|token|secret|pass|auth|credential|cookie/i;
const SHORTEST_NAMED_SECRET = 6;
const PLAIN_NAME = /^(accept|content-type|user-agent)$|(^|_)(path|dir|file|home|lang|tz)$/i;

const MASK = "[secret]";

/** The values that must not leave the session in events or errors. */
export class Secrets {
  /** Each as it is and as JSON spells it, longest first. */
  #values: string[] = [];

  /** Starts with the values of variables that are named like credentials. */
  constructor(env: Readonly<Record<string, string>>) {
    for (const value of credentialsIn(env, SHORTEST_AMBIENT_SECRET)) this.add(value);
  }

  /** Adds what may be secret in the servers' variables, headers and addresses. */
  addServers(servers: ServerTable): void {
    for (const server of Object.values(servers)) {
      const fields = Object.entries(server.type === "stdio" ? server.env : server.headers);
      if (server.type === "http") {
        const { password, searchParams } = new URL(server.url);
        fields.push(["password", password], ...searchParams);
      }
      for (const [name, value] of fields) {
        const shortest = SERVER_SECRET_NAME.test(name) ? SHORTEST_NAMED_SECRET : SHORTEST_AMBIENT_SECRET;
        const secret = value.replace(/^(Bearer|Basic|Token) +/i, "");
        const isPath = /^(~|\.*)\//.test(secret) && !SERVER_SECRET_NAME.test(name);
        if (secret.length >= shortest && !isPath && !PLAIN_NAME.test(name)) this.add(secret);
      }
    }
  }

  add(secret: string): void {
    if (secret === "") return;
    const values = new Set([...this.#values, secret, JSON.stringify(secret).slice(1, -1)]);
    this.#values = [...values].sort((a, b) => b.length - a.length);
  }

  get values(): readonly string[] {
    return this.#values;
  }

  occurIn(text: string): boolean {
    for (const secret of this.#values) if (text.includes(secret)) return true;
    return false;
  }

  /** `value` with every secret masked, at any depth. What holds none is returned as it is, not copied. */
  mask<Value>(value: Value): Value {
    if (typeof value === "string") {
      return this.#values.reduce((text, secret) => text.replaceAll(secret, MASK), value as string) as Value;
    }
    if (typeof value !== "object" || value === null || this.#values.length === 0) return value;
    let copy: Record<string, unknown> | undefined;
    for (const [key, field] of Object.entries(value)) {
      const masked = this.mask(field);
      if (masked === field) continue;
      copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
      copy[key] = masked;
    }
    return (copy ?? value) as Value;
  }
}
