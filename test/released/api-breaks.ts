// Finds what a program that was written against one set of declarations would miss in another.
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "../../scripts/commands.mjs";

// TypeScript 7 has no compiler API, so this uses the compiler that API Extractor brings.
const ts = createRequire(createRequire(import.meta.url).resolve("@microsoft/api-extractor"))("typescript");
const { TypeFlags, SymbolFlags, SignatureKind } = ts;
/** These may gain fields, even where a caller hands one back. */
const MADE_BY_REINS = /^(TurnResult|AgentEvent|BatchSummary|JobRecord)$/;

/**
 * `pairs` holds `[old, current]` paths of declaration files by entry point, and `texts` the files that are not on disk.
 * A type is judged by the way it travels: one that callers pass in may not narrow, and one that they get back may
 * gain only fields and members of a union.
 */
export function apiBreaks(pairs, texts) {
  const options = {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    lib: ["lib.es2023.d.ts", "lib.esnext.disposable.d.ts"],
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => texts[path] ?? ts.sys.readFile(path);
  const program = ts.createProgram(Object.values(pairs).flat(), options, host);
  const checker = program.getTypeChecker();
  const shown = (type) => checker.typeToString(type);
  const isBuiltIn = (type) => /node_modules.(@types|.*typescript.lib)/.test(sourceOf(type.symbol) ?? "");
  const sourceOf = (symbol) =>
    symbol?.name === "__type" ? undefined : symbol?.declarations?.[0]?.getSourceFile().fileName;
  const isObject = (type) => (type.flags & (TypeFlags.Object | TypeFlags.Intersection)) !== 0;
  const isOptional = (symbol) => (symbol.flags & SymbolFlags.Optional) !== 0;
  const membersOf = (type) => (type.isUnion() ? type.types : [type]);
  const within = (place, breaks) => breaks.map((text) => place + text);
  const known = new Map();

  /** `way` is `in`, `out`, or `any` for a type by itself, where only removals show. */
  function compare(old, current, given) {
    const { aliasSymbol, symbol } = old.getNonNullableType();
    const way = MADE_BY_REINS.test((aliasSymbol ?? symbol)?.name ?? "") ? "out" : given;
    const key = `${old.id} ${current.id} ${way}`;
    if (old === current || (way !== "out" && current.flags & TypeFlags.Unknown)) return [];
    // A type that holds itself is taken to be whole while it is being compared.
    if (!known.has(key)) known.set(key, []).set(key, compareUnions(membersOf(old), membersOf(current), way));
    return known.get(key);
  }

  function compareUnions(olds, currents, way) {
    const lost = olds.flatMap((old) => {
      const candidates = currents.flatMap((current) => {
        const breaks = compareMembers(old, current, way);
        return breaks ? [breaks] : [];
      });
      const mayGo = way === "out" && old.flags & TypeFlags.Undefined;
      return candidates.sort((a, b) => a.length - b.length)[0] ?? (mayGo ? [] : [` has lost ${shown(old)}`]);
    });
    const mayGrow = (type) => olds.some((old) => old.flags === type.flags || (isObject(old) && isObject(type)));
    const added = way === "out" ? currents.filter((type) => !mayGrow(type)) : [];
    return [...lost, ...added.map((type) => ` may now be ${shown(type)}`)];
  }

  /** Nothing, if the two are not of one kind. */
  function compareMembers(old, current, way) {
    if (old.isTypeParameter() && current.isTypeParameter()) {
      const [before, now] = [old, current].map((type) => type.getConstraint() ?? checker.getUnknownType());
      return compare(before, now, "in");
    }
    // A computed type cannot be judged by its declaration. The released program checks what it gives.
    if (old.flags & TypeFlags.Instantiable) return old.flags === current.flags ? [] : undefined;
    if (!isObject(old) || !isObject(current))
      return old === current || (way !== "out" && checker.isTypeAssignableTo(old, current)) ? [] : undefined;
    if (!isBuiltIn(old) && !isBuiltIn(current)) return compareObjects(old, current, way);
    const accepted = way === "out" ? "Array" : "ReadonlyArray";
    const areLists = checker.isArrayType(old) && current.symbol?.name === accepted;
    if (old.symbol !== current.symbol && !areLists) return undefined;
    const now = current.typeArguments ?? [];
    return (old.typeArguments ?? []).flatMap((type, index) => compare(type, now[index], way));
  }

  function compareObjects(old, current, way) {
    const [before, now] = [old, current].map((type) => new Map(type.getProperties().map((one) => [one.name, one])));
    const tag = (fields) => fields.has("type") && checker.getTypeOfSymbol(fields.get("type")).value;
    if (tag(before) && tag(now) && tag(before) !== tag(now)) return undefined;
    const needed = way === "in" ? [...now.values()].filter((one) => !isOptional(one)) : [];
    const fields = [...before].flatMap(([name, field]) => {
      const [was, is] = [field, now.get(name)].map((one) => one && checker.getTypeOfSymbol(one));
      return within(`.${name}`, is ? compare(was, is, way) : [" is gone"]);
    });
    const [index, newIndex] = [old, current].map((type) => type.getStringIndexType());
    return [
      ...fields,
      ...needed.flatMap(({ name }) => (before.has(name) ? [] : `.${name} is new and required`)),
      ...(index ? (newIndex ? within("[key]", compare(index, newIndex, way)) : [" has lost its other keys"]) : []),
      ...[SignatureKind.Call, SignatureKind.Construct].flatMap((kind) =>
        checker.getSignaturesOfType(old, kind).flatMap((signature) => {
          const candidates = checker.getSignaturesOfType(current, kind).map((one) => compareCalls(signature, one, way));
          return candidates.sort((a, b) => a.length - b.length)[0] ?? [" can no longer be called"];
        }),
      ),
    ];
  }

  function compareCalls(old, current, way) {
    const back = { in: "out", out: "in", any: "any" }[way];
    const parameters = old.parameters.flatMap((parameter, index) => {
      const [was, is] = [parameter, current.parameters[index]].map((one) => one && checker.getTypeOfSymbol(one));
      return within(`(${parameter.name})`, is ? compare(was, is, back) : [" is gone"]);
    });
    const needsMore = way === "out" && current.minArgumentCount > old.minArgumentCount;
    const returned = within("()", compare(old.getReturnType(), current.getReturnType(), way));
    return [...parameters, ...returned, ...(needsMore ? [" needs more arguments"] : [])];
  }

  function exportsOf(path) {
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));
    return new Map(
      symbols.map((one) => [one.name, one.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one]),
    );
  }

  return Object.entries(pairs).flatMap(([entry, paths]) => {
    const [before, now] = paths.map(exportsOf);
    return [...before].flatMap(([name, symbol]) => {
      const isValue = symbol.flags & SymbolFlags.Value;
      const typeOf = (one) => (isValue ? checker.getTypeOfSymbol(one) : checker.getDeclaredTypeOfSymbol(one));
      const kept = now.get(name);
      const breaks = kept ? compare(typeOf(symbol), typeOf(kept), isValue ? "out" : "any") : [" is gone"];
      return within(`${entry}: ${name}`, [...new Set(breaks)]);
    });
  });
}
