/** A schema from a library that implements Standard Schema and can produce JSON Schema, such as zod or arktype. */
export interface StandardSchema<Value = unknown> {
  /** The Standard Schema interface. */
  readonly "~standard": {
    /** The library's name. */
    readonly vendor: string;
    /** Validates a value. */
    readonly validate: (value: unknown) => unknown;
    /** Carries the inferred type. */
    readonly types?:
      | {
          /** The type of a valid value. */
          readonly output: Value;
        }
      | undefined;
  };
}

/** A JSON Schema, of draft-07, 2019-09 or 2020-12. */
export type JsonSchema = { readonly [keyword: string]: unknown };

/** Describes a tool's input, or a turn's output. */
export type Schema = StandardSchema | JsonSchema;

/** The type of the values that fit a schema. For JSON Schema it follows `type`, `enum`, `const`, `items`, `properties` and `required`. */
export type SchemaValue<S> =
  S extends StandardSchema<infer Value>
    ? Value
    : S extends { const: infer Only }
      ? Only
      : S extends { enum: readonly (infer Choice)[] }
        ? Choice
        : S extends { type: readonly (infer Type)[] }
          ? Type extends string
            ? SchemaValue<Omit<S, "type"> & { type: Type }>
            : unknown
          : S extends { type: "array" }
            ? (S extends { prefixItems: unknown }
                ? unknown
                : S extends { items: infer Item }
                  ? SchemaValue<Item>
                  : unknown)[]
            : S extends { type: "object"; properties: infer Fields }
              ? { -readonly [Key in keyof Fields]?: SchemaValue<Fields[Key]> } & (S extends {
                  required: readonly (infer Needed extends keyof Fields)[];
                }
                  ? { [Key in Needed]: SchemaValue<Fields[Key]> }
                  : unknown)
              : S extends { type: infer Type extends "string" | "number" | "integer" | "boolean" | "null" | "object" }
                ? {
                    string: string;
                    number: number;
                    integer: number;
                    boolean: boolean;
                    null: null;
                    object: Record<string, unknown>;
                  }[Type]
                : unknown;
