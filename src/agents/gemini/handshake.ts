import type { Host } from "../../driver/contract.ts";
import { startFailed } from "../../support/problems.ts";
import { RequestError, UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import { wordsOf } from "../acp/failures.ts";
import { rule } from "./policy-file.ts";

export const POLICY_FILE = "reins-gate.toml";

/**
 * Proves that the policy file is in force, without a model. Gemini CLI skips a file that it cannot use in
 * silence, but reads it afresh for each session and refuses to open one if a rule that it did load has an empty
 * `subagent` (seen in 0.72.0). So with such a rule added, a session must fail, and name the file and its tier.
 */
export async function provePolicy(rpc: RpcPeer, host: Host, cwd: string, policy: string): Promise<void> {
  await host.process.privateFile(POLICY_FILE, `${policy}\n${rule("deny", 0, { toolName: "*", subagent: "" })}`);
  const refusal = await rpc.request("session/new", { cwd, mcpServers: [] }, UNTIMED).then(
    () => "",
    (error: unknown) => {
      if (error instanceof RequestError) return wordsOf(error);
      throw error;
    },
  );
  await host.process.privateFile(POLICY_FILE, policy);
  if (refusal.includes(`Admin: ${POLICY_FILE}`)) return;
  throw startFailed(
    `Gemini CLI did not load the policy that puts its tools behind the gate. Check that your own policy files are valid, that the machine has no system-wide ones, and that its sandbox is off. ${refusal}`.trim(),
  );
}
