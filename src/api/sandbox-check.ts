import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ReinsError } from "../core/errors.ts";
import type { CommonOptions, SandboxSupport } from "../core/types.ts";
import { startSession } from "./sessions.ts";

/** A session of the fake agent starts the real sandbox, and nothing else. */
export async function trySandbox(options: Pick<CommonOptions, "env" | "inheritEnv">): Promise<SandboxSupport> {
  const cwd = await mkdtemp(join(tmpdir(), "reins-trial-"));
  try {
    await (await startSession({ ...options, agent: "fake", native: { script: [] }, cwd, sandbox: true })).close();
    return { works: true };
  } catch (error) {
    if (!(error instanceof ReinsError) || error.code === "invalid_options") throw error;
    return { works: false, problem: error.message };
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
