import * as z from "zod";
import type { Problem } from "../core/types.ts";
import { named, say, textIn } from "./problems.ts";
import { didYouMean } from "./suggest.ts";

const MOST_KEYS = 20;

/** An object that refuses unknown keys, and names the key that was probably meant. `meant` knows those that are no slips. */
export function strictObject<Shape extends z.ZodRawShape>(
  shape: Shape,
  meant: Readonly<Record<string, string>> = {},
): z.ZodObject<Shape, z.core.$strict> {
  const hint = (key: string): string =>
    Object.hasOwn(meant, key) ? ` Did you mean ${meant[key]}?` : didYouMean(key, Object.keys(shape));
  const describe = (key: string): string => `"${key}" is not a known key.${hint(key)}`;
  const describeAll = (keys: string[]): string =>
    keys.slice(0, MOST_KEYS).map(describe).join(" ") +
    (keys.length > MOST_KEYS ? ` Nor are ${keys.length - MOST_KEYS} more.` : "");
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? describeAll(issue.keys) : undefined),
  });
}

/** One of a few words, with an error that lists them. */
export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.enum(words, {
    error: ({ input }) => {
      const given = input === undefined ? "is required" : `cannot be ${JSON.stringify(input)}`;
      return `${given}. Use one of: ${words.join(", ")}.${typeof input === "string" ? didYouMean(input, words) : ""}`;
    },
  });
}

/** Text that can be an argument, a variable or a path. */
export const plainText: z.ZodString = z.string().refine((text) => !text.includes("\0"), "cannot hold a NUL character.");

/** The same, and not empty. */
export const name: z.ZodString = plainText.min(1, "cannot be empty.");

export const callback: z.ZodType = z.custom((value) => typeof value === "function", "must be a function.");

/** Every way in which options break their schema, each as a sentence that begins with the key. */
export function optionProblems(schema: z.ZodType, value: unknown, at: readonly (string | number)[] = []): Problem[] {
  return (schema.safeParse(value).error?.issues ?? []).map(({ path, message }) => {
    const key = z.core.toDotPath([...at, ...path]);
    const plain = message.replace(/^Invalid input: /, "").replace(/^expected \w+, received undefined$/, "is required.");
    return key === "" ? { message } : say`${named(key, key)}: ${plain}`;
  });
}

/** The same for a value whose keys are no options, such as a file's content. */
export const problemsWith = (...given: Parameters<typeof optionProblems>): string[] =>
  optionProblems(...given).map(textIn);
