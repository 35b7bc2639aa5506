/**
 * A language model for the AI SDK, as {@link agentModel} returns it. The calls are typed loosely, so that the model
 * fits your application's copy of the SDK.
 */
export interface AgentModel {
  /** The version of the SDK's model specification. */
  readonly specificationVersion: "v4";
  /** The provider's name, which is also the key in `providerOptions` and `providerMetadata`. */
  readonly provider: "reins";
  /** The agent, followed by `:` and the model if one was given. */
  readonly modelId: string;
  /** Empty, so the SDK downloads the files of a prompt. */
  readonly supportedUrls: Record<string, RegExp[]>;
  /** Runs one turn for `generateText`. */
  // biome-ignore lint/suspicious/noExplicitAny: the type is the SDK's
  doGenerate(call: object): Promise<any>;
  /** Runs one turn for `streamText`. */
  // biome-ignore lint/suspicious/noExplicitAny: the type is the SDK's
  doStream(call: object): Promise<any>;
}
