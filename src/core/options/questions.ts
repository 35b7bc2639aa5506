/** One question from the agent to its user. */
export interface Question {
  /** The question's text. */
  question: string;
  /** A short title. */
  header?: string | undefined;
  /** Suggested answers. Other text is a valid answer too. */
  options: {
    /** The answer's text. */
    label: string;
    /** What the answer means. */
    description?: string | undefined;
  }[];
  /** Whether several options may be chosen. */
  multiple: boolean;
}

/** The argument of `onQuestion`. */
export interface QuestionRequest {
  /** The questions to answer. */
  questions: Question[];
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** One answer for each question, in order. A list chooses several options. */
export type Answers = readonly (string | readonly string[])[];

/** An MCP server's request for input from the user. */
export interface ElicitationRequest {
  /** The MCP server's name. */
  server: string;
  /** What the server asks for. */
  message: string;
  /** The JSON Schema of a form to fill in. */
  schema?: Record<string, unknown> | undefined;
  /** A page for the user to visit, instead of a form. */
  url?: string | undefined;
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** The answer to an {@link ElicitationRequest}. */
export type ElicitationAnswer =
  | {
      /** Accepts the request. */
      action: "accept";
      /** The values for the form. */
      content?: Record<string, unknown> | undefined;
    }
  | {
      /** Refuses or dismisses the request. */
      action: "decline" | "cancel";
    };

/** The argument of `onDialog`: one of the agent's own dialogs. */
export interface DialogRequest {
  /** The kind of dialog: one of `dialogKinds`. */
  kind: string;
  /** The dialog's data, in the agent's own format. */
  payload: unknown;
  /** Fires when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** The answer to a {@link DialogRequest}. */
export type DialogAnswer =
  | {
      /** Answers the dialog. */
      action: "complete";
      /** The answer, in the agent's own format. */
      result: unknown;
    }
  | {
      /** Dismisses the dialog. */
      action: "cancel";
    };
