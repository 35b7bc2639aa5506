import { isAbsolute, join } from "node:path";

/** Where reins keeps what outlives a session. */
export function stateFolder({
  env,
  home,
}: {
  env: Readonly<Record<string, string | undefined>>;
  home: string;
}): string {
  const { XDG_STATE_HOME: given = "" } = env;
  return join(isAbsolute(given) ? given : join(home, ".local", "state"), "reins");
}
