export type Environment = Record<string, string>;
type Changes = Readonly<Record<string, string | undefined>>;

/** `base` with `changes` laid over it. A change to `undefined` removes the variable. */
export function withVariables(base: Changes, changes: Changes = {}): Environment {
  const entries = Object.entries({ ...base, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** The environment that a caller's options ask for. `dropped` matches variables that must not be inherited. */
export function buildEnvironment(
  options: { env?: Changes | undefined; inheritEnv?: boolean | undefined },
  dropped?: RegExp,
): Environment {
  const inherited = options.inheritEnv === false ? [] : Object.entries(process.env);
  // With the token of `reins serve http`, an agent could approve its own calls.
  const kept = inherited.filter(([name]) => name !== "REINS_TOKEN" && !dropped?.test(name));
  return withVariables(Object.fromEntries(kept), options.env);
}

/** Where to look for executables: the agent's own `PATH`, or the host's when it is given none. */
export function searchPathOf(env: Environment): string {
  return env.PATH ?? process.env.PATH ?? "";
}

/** Changes that keep loopback traffic, and its secrets, from a proxy. An agent may also find one in its own files. */
export function loopbackWithoutProxy(env: Environment): Environment {
  const extended = (hosts: string | undefined): string =>
    hosts === "*" ? hosts : `${hosts ? `${hosts},` : ""}127.0.0.1`;
  return { NO_PROXY: extended(env.NO_PROXY ?? env.no_proxy), no_proxy: extended(env.no_proxy ?? env.NO_PROXY) };
}

const CREDENTIAL_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE|CREDENTIALS?|_PAT|_AUTH)(_\w{1,12})?$/i;

/** The values of the variables that are named like credentials. Paths to them are not secret. */
export function credentialsIn(env: Changes, shortest: number): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) =>
    CREDENTIAL_NAME.test(name) && value.length >= shortest && !/^[/~]/.test(value) ? value : [],
  );
}
