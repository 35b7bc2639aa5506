import * as z from "zod";
import type { Host } from "../../driver/contract.ts";
import { oneOf, problemsWith } from "../../support/schema.ts";
import type { Runtime } from "../runtime.ts";
import { ownPartOf } from "./caller.ts";

const answer = z.union([z.string(), z.array(z.string())]);
const elicitationAnswer = z.object({
  action: oneOf(["accept", "decline", "cancel"]),
  content: z.record(z.string(), z.unknown()).optional(),
});
const dialogAnswer = z.object({ action: oneOf(["complete", "cancel"]) });

/** Passes what an agent asks its user to the caller's handlers. With no handler or no good answer, it is declined. */
export function userRequests({ plan: { options }, life, events, answers, link, secrets }: Runtime): Host["user"] {
  async function put<Request, Answer>(
    name: string,
    handler: ((request: Request & { signal: AbortSignal }) => Answer | Promise<Answer>) | undefined,
    request: Request,
    schema: z.ZodType,
    withdrawn: AbortSignal | undefined,
  ): Promise<Answer | undefined> {
    if (handler === undefined) return undefined;
    const limits = { signal: withdrawn, timeoutMs: options.timeouts?.permissionMs };
    const reply = await answers.track(life.caller.ask((signal) => handler({ ...request, signal }), limits));
    void link.note?.({ kind: "answer", value: { from: name, ...ownPartOf(reply) } });
    if (reply.outcome === "withdrawn") return undefined;
    const problems = reply.outcome === "answered" ? problemsWith(schema, reply.value, ["answer"]) : [reply.reason];
    if (reply.outcome === "answered" && problems.length === 0) return reply.value;
    events.warn(`The request was declined, because ${name} failed: ${problems.join(" ")}`);
    return undefined;
  }

  return {
    async ask(questions, signal) {
      const schema = z.array(answer).length(questions.length, "needs one answer for each question.").optional();
      // A person reads these, maybe through a server. The agent gets the chosen labels as it wrote them.
      const given = await put("onQuestion", options.onQuestion, { questions: secrets.mask(questions) }, schema, signal);
      const unmasked = (text: string, index: number): string =>
        questions[index]?.options.find(({ label }) => secrets.mask(label) === text)?.label ?? text;
      const chosen = given?.map((one, index) => [one].flat().map((text) => unmasked(text, index)));
      events.publish({ type: "question", questions, answers: chosen });
      return chosen;
    },
    async elicit(request, signal) {
      if (options.onElicitation === undefined) {
        const message = `The MCP server "${request.server}" asked for input, which was declined. Give "onElicitation" to answer it.`;
        events.warn(message);
      }
      return (
        (await put("onElicitation", options.onElicitation, request, elicitationAnswer, signal)) ?? { action: "decline" }
      );
    },
    async showDialog(request, signal) {
      const handler = options.dialogKinds?.includes(request.kind) ? options.onDialog : undefined;
      return (await put("onDialog", handler, request, dialogAnswer, signal)) ?? { action: "cancel" };
    },
  };
}
