/**
 * OpenTelemetry spans for turns, subagents and tool calls.
 *
 * @packageDocumentation
 */

import { type Tracer, trace } from "@opentelemetry/api";
import * as z from "zod";
import type { BatchOptions, RetryOptions } from "../core/entries/batch.ts";
import type { TracingOptions } from "../core/entries/otel.ts";
import type { WorkerOptions } from "../core/entries/temporal.ts";
import { type AgentEvent, type DefinitionOptions, version } from "../index.ts";
import { isObject, obj } from "../support/json.ts";
import { refuse } from "../support/problems.ts";
import { callback, optionProblems, strictObject } from "../support/schema.ts";
import { TurnTrace } from "./turn-trace.ts";

export type { TracingOptions } from "../core/entries/otel.ts";

const settingsSchema = strictObject({
  content: z.boolean(),
  attributes: z.record(
    z.string(),
    z.union([z.string(), z.number(), z.boolean()], "must be a string, a number or a boolean."),
  ),
  tracerProvider: z.custom((value) => typeof obj(value).getTracer === "function", "must be a TracerProvider."),
} satisfies Record<keyof TracingOptions, z.ZodType>).partial();

/** Returns a copy of the options of a Temporal worker, with an `onEvent` that also records spans. */
export function withTracing(options: WorkerOptions, settings?: TracingOptions): WorkerOptions;
/**
 * Returns a copy of session or batch options, with an `onEvent` that also records spans. Each turn's span is a
 * child of the span that is active where its prompt is sent. Any number of sessions can share the copy.
 */
export function withTracing<const Options extends DefinitionOptions | BatchOptions | RetryOptions>(
  options: Options,
  settings?: TracingOptions,
): NoInfer<Options>;
export function withTracing(options: object, settings: TracingOptions = {}): object {
  refuse(isObject(options) ? [] : ['withTracing needs the options of a session, such as { agent: "claude" }.']);
  const { agent, model, onEvent } = options as DefinitionOptions;
  refuse([...optionProblems(callback.optional(), onEvent, ["onEvent"]), ...optionProblems(settingsSchema, settings)]);
  const turns = new Map<string, TurnTrace>();

  // A session calls `onEvent` in the async context of the `send` that the event belongs to.
  function record(event: AgentEvent, turnId: string): void {
    let turn = turns.get(turnId);
    if (turn === undefined) {
      const tracer = (settings.tracerProvider ?? trace).getTracer("reins", version) as Tracer;
      turn = new TurnTrace(tracer, { turnId, agent, model }, settings);
      turns.set(turnId, turn);
    }
    if (event.type === "result") turns.delete(turnId);
    turn.add(event);
  }

  return {
    ...options,
    onEvent(event: AgentEvent): unknown {
      let returned: unknown;
      try {
        if (event.turnId !== undefined) record(event, event.turnId);
      } finally {
        returned = onEvent?.(event);
      }
      return returned;
    },
  };
}
