import { ReinsError } from "../core/errors.ts";
import type { Health } from "../core/inspection.ts";
import type { CommonOptions, Session } from "../core/types.ts";
import { providerError } from "../driver/kit/failures.ts";
import { readRequest } from "../session/turn/request.ts";
import { asReinsError, toFailure } from "../support/errors.ts";
import type { Words } from "../support/problems.ts";
import { turnFailed } from "../support/problems.ts";
import { after, inSeconds, onAbort } from "../support/waiting.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const PROMPT = "Reply with the one word OK.";
/** One retry is waited for, since one failed request proves little. */
const LONGEST_WAIT_MS = 5000;

/** A check is about one agent as it is now. */
const ALONE: CommonOptions = { history: undefined, fallback: undefined, waitForLimitMs: undefined };

/** Runs the health check's turn. `open` starts a session with some of the caller's options replaced. */
export async function probeHealth(
  options: CommonOptions,
  timeoutMs: number = DEFAULT_TIMEOUT_MS,
  open: (changes: CommonOptions, problems: Words[]) => Promise<Session>,
): Promise<Health> {
  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  const giveUp = new AbortController();
  const late = `No answer came within ${inSeconds(timeoutMs)}. Check the model's endpoint and the network.`;
  const cancelTimer = after(timeoutMs, () => giveUp.abort(new ReinsError("timeout", late)));
  const forgetSignal = onAbort(options.signal, () => giveUp.abort(new ReinsError("aborted", "The check was aborted.")));
  let session: Session | undefined;
  try {
    const changes: CommonOptions = {
      ...ALONE,
      signal: giveUp.signal,
      permissions: { mode: "ask", only: [], bestEffort: true },
    };
    session = await open(changes, readRequest(PROMPT, { timeoutMs }).problems);
    const turn = session.send(PROMPT);
    let retries = 0;
    for await (const event of turn) {
      if (event.type !== "retry" || (++retries === 1 && (event.delayMs ?? 0) <= LONGEST_WAIT_MS)) continue;
      giveUp.abort(providerError({ code: event.code, message: event.message }));
    }
    if ((await turn.result).status !== "completed") throw turnFailed("The agent stopped before it answered.");
    return { healthy: true, durationMs: elapsed() };
  } catch (thrown) {
    const error = asReinsError(thrown, "turn_failed", "The check failed");
    if (error.code === "invalid_options") throw error;
    const failure = toFailure(giveUp.signal.aborted ? giveUp.signal.reason : error);
    return { healthy: false, error: failure, durationMs: elapsed() };
  } finally {
    cancelTimer();
    forgetSignal();
    await session?.close();
  }
}
