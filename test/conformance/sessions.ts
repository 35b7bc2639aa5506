// The sessions that scenarios share, since starting an agent is most of a scenario's time.
import { installSkill, mcpConfig } from "../../src/index.ts";
import { PROBE_SERVER } from "../support/bench.ts";

export const AMBIENT_SECRET = "split-secret-0123456789";

/** Everything is allowed, and nobody answers. A scenario leaves the mode and the model as it found them. */
export async function everyday(t) {
  t.write({ ...t.particulars.command?.("prompt-of-the-command") });
  await t.particulars.trust?.(t);
  // Some agents cannot leave the mode allow-all if they were launched in it.
  const session = await t.start({ permissions: undefined, plans: t.able("plans"), env: { A_TOKEN: AMBIENT_SECRET } });
  await session.setMode("allow-all");
  return session;
}

/** Gives the user the skill and an MCP server called `probe`, as `reins skill install` and `reins mcp add` do. */
export async function equipUser(t) {
  const account = { env: t.options().env, inheritEnv: false };
  await t.particulars.trust?.(t);
  await mcpConfig(t.agent, account).add("probe", { command: process.execPath, args: [PROBE_SERVER] });
  return installSkill(t.agent, account);
}

/** A session in the mode `ask`, with handlers that each scenario sets. */
export async function asking(t) {
  await equipUser(t);
  const user = { warnings: [] };
  user.session = await t.start({
    permissions: { allow: ["mcp__probe__echo", "mcp__probe__form", "bash(env)"], deny: ["bash(touch forbidden)"] },
    onPermission: (request) => user.onPermission(request),
    onQuestion: (request) => user.onQuestion(request),
    onElicitation: (request) => user.onElicitation(request),
    onEvent: ({ type, message }) => type === "warning" && user.warnings.push(message),
    ...(!t.able("dialogs") && { dialogKinds: ["any"], onDialog: () => ({ action: "cancel" }) }),
  });
  return user;
}
