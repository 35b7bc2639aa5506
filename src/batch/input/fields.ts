import { createHash } from "node:crypto";
import type { Job } from "../../core/entries/batch.ts";

/** The fields that set a job's options. */
export const OWN_FIELDS = ["id", "prompt", "cwd", "repo", "agent", "model"];

/** A job as it was given. */
export interface Row {
  /** Where it is, for a message. */
  at: string;
  fields: Job;
  /** The id that it had in an earlier run. */
  id?: string;
}

/** The name by which a column and a variable match: `Package name` is `{package_name}`. */
export function fieldName(text: string): string {
  return text
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

export function digest(value: unknown, length = 6): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}

/** Text cut down to what suits a file and a branch. */
export function plainName(text: string): string {
  return (
    text
      .toLowerCase()
      .replace(/[^a-z\d_]+/g, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, "") || "job"
  );
}

/** The same, but different for every text. */
export function safeName(text: string): string {
  return plainName(text) === text ? text : `${plainName(text)}-${digest(text)}`;
}
