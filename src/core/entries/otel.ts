/** The second argument of {@link withTracing}. */
export interface TracingOptions {
  /**
   * Also records prompts, answers, tool arguments, tool results, and the messages of errors and denials. Default:
   * `false`.
   */
  content?: boolean | undefined;
  /** More attributes for each turn's span. Default: none. */
  attributes?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** An OpenTelemetry `TracerProvider`. Default: the global provider. */
  tracerProvider?:
    | {
        /** Returns the tracer that reins uses. */
        getTracer(name: string, version?: string): unknown;
      }
    | undefined;
}
