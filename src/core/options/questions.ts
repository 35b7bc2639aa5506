import { type JsonObject, objects, str } from "../../support/json.ts";

/** One question from the agent to its user. */
export interface Question {
  question: string;
  /** A short title. */
  header?: string | undefined;
  /** Suggested answers. Other text is a valid answer too. */
  options: { label: string; description?: string | undefined }[];
  /** Whether several options may be chosen. */
  multiple: boolean;
}

/** What `onQuestion` receives. */
export interface QuestionRequest {
  questions: Question[];
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** One answer for each question, in order. A list chooses several options. */
export type Answers = readonly (string | readonly string[])[];

/** An MCP server's request for input from the user. */
export interface ElicitationRequest {
  server: string;
  message: string;
  /** The JSON Schema of a form to fill in. */
  schema?: Record<string, unknown> | undefined;
  /** A page for the user to visit, in place of a form. */
  url?: string | undefined;
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** The answer to an {@link ElicitationRequest}. */
export type ElicitationAnswer =
  { action: "accept"; content?: Record<string, unknown> | undefined } | { action: "decline" | "cancel" };

/** A dialog of the agent's own, of a kind named in `dialogKinds`. */
export interface DialogRequest {
  kind: string;
  payload: unknown;
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** The answer to a {@link DialogRequest}. */
export type DialogAnswer = { action: "complete"; result: unknown } | { action: "cancel" };

/** Reads a question in the shape that most agents share. They differ in how they say `multiple`. */
export function readQuestion({ question, header, options }: JsonObject, multiple: unknown): Question {
  return {
    question: str(question) ?? "",
    header: str(header),
    options: objects(options).map((one) => ({ label: str(one.label) ?? "", description: str(one.description) })),
    multiple: multiple === true,
  };
}
