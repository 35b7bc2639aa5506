import "@hyperjump/json-schema/draft-07";
import "@hyperjump/json-schema/draft-2019-09";
import "@hyperjump/json-schema/draft-2020-12";
import {
  addKeyword,
  BASIC,
  buildSchemaDocument,
  compile,
  getSchema,
  interpret,
} from "@hyperjump/json-schema/experimental";
import { fromJs, value as valueIn } from "@hyperjump/json-schema/instance/experimental";
import type { JsonObject } from "../support/json.ts";

const ADDRESS = "https://reins.invalid/schema";
const FORMAT = "urn:reins:keyword:format";

// Hyperjump's own switch for formats is global, and the caller may use the same copy of it.
addKeyword<(value: unknown) => boolean>({
  id: FORMAT,
  compile: async () => () => true,
  interpret: (fits, instance) => fits(valueIn(instance)),
});

/** Gives a function that lists where a value breaks the schema. Nothing is ever fetched. */
export async function compileVerdict(
  schema: JsonObject,
  dialect: string,
  isFormat: (format: string, value: unknown) => boolean,
): Promise<(value: unknown) => string[]> {
  const document = buildSchemaDocument(schema as never, ADDRESS, dialect);
  // Hyperjump fetches what its cache lacks.
  const documents = new Proxy<JsonObject>(
    { ...document.embedded, [ADDRESS]: document },
    {
      get(known, address: string) {
        if (address in known) return known[address];
        throw new Error(`the schema refers to ${address}, which is outside it`);
      },
    },
  );
  const compiled = await compile(await getSchema(ADDRESS, { _cache: documents } as never));
  for (const node of Object.values(compiled.ast).filter(Array.isArray).flat()) {
    const [keyword, , format] = node;
    if (keyword.endsWith("/format")) Object.assign(node, [FORMAT, node[1], (one: unknown) => isFormat(format, one)]);
  }
  return (value) => {
    const output = interpret(compiled, fromJs(value as never), BASIC);
    if (output.valid) return [];
    const places = (output.errors ?? []).map(
      ({ instanceLocation, absoluteKeywordLocation }) =>
        `${decodeURI(instanceLocation.slice(1)) || "The value"}: does not fit ${absoluteKeywordLocation.replace(ADDRESS, "")}`,
    );
    return places.length > 0 ? places : ["The value: does not fit the schema"];
  };
}
