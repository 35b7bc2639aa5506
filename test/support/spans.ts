import { context } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished } from "vitest";

/** The OpenTelemetry SDK with its in-memory exporter. After the test, every span that began must have ended. */
export function recorder() {
  const exporter = new InMemorySpanExporter();
  const open = new Set();
  const counter = {
    onStart: (span) => open.add(span),
    onEnd: (span) => open.delete(span),
    forceFlush: async () => {},
    shutdown: async () => {},
  };
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [counter, new SimpleSpanProcessor(exporter)] });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => {
    context.disable();
    expect([...open].map(({ name }) => name)).toEqual([]);
  });
  const spans = () => exporter.getFinishedSpans();
  const parentOf = (span) => spans().find((one) => one.spanContext().spanId === span.parentSpanContext?.spanId);
  const pathOf = (span) => (parentOf(span) ? `${pathOf(parentOf(span))} > ${span.name}` : span.name);
  return {
    tracerProvider,
    spans,
    parentOf,
    named: (name) => spans().filter((span) => span.name === name),
    /** Each span with its ancestors. */
    paths: () => spans().map(pathOf).sort(),
    /** All that an exporter would send as text. */
    dump: () =>
      JSON.stringify(spans().map(({ name, attributes, events, status }) => [name, attributes, events, status])),
    under: (name, work) =>
      tracerProvider.getTracer("application").startActiveSpan(name, async (span) => {
        try {
          return await work();
        } finally {
          span.end();
        }
      }),
  };
}
