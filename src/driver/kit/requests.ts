import type { ElicitationRequest, Question } from "../../core/types.ts";
import type { JsonObject } from "../../support/json.ts";
import { isObject, objects, str } from "../../support/json.ts";

/** Reads a question in the shape that most agents share. They differ in how they say `multiple`. */
export function readQuestion({ question, header, options }: JsonObject, multiple: unknown): Question {
  return {
    question: str(question) ?? "",
    header: str(header),
    options: objects(options).map((one) => ({ label: str(one.label) ?? "", description: str(one.description) })),
    multiple: multiple === true,
  };
}

/** Reads an MCP server's request for input. Agents differ in the keys of its `server` and its `schema`. */
export function readElicitation(
  { message, url }: JsonObject,
  server: unknown,
  schema: unknown,
): Omit<ElicitationRequest, "signal"> {
  return {
    server: str(server) ?? "",
    message: str(message) ?? "",
    schema: isObject(schema) ? schema : undefined,
    url: str(url),
  };
}
