// Reads the exports of each entry point from the source, with their fields and doc comments. It only parses, which is quick.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { root } from "../commands.mjs";

// The project's own TypeScript is a native program. API Extractor's has a parser that scripts can call.
const ts = createRequire(createRequire(import.meta.url).resolve("@microsoft/api-extractor"))("typescript");

const parse = (path, text = readFileSync(path, "utf8")) =>
  ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** The last doc comment between `from` and the node. */
function docOf(node, from = node.pos) {
  const comments = node.getSourceFile().text.slice(from, node.getStart());
  const last = [...comments.matchAll(/\/\*\*([\s\S]*?)\*\//g)].at(-1)?.[1] ?? "";
  return oneLine(last.replace(/^\s*\* ?/gm, ""));
}

/** Code on one line, without comments, and without the `| undefined` of optional fields. */
const codeOf = (text) =>
  oneLine(text.replace(/\/\*\*[\s\S]*?\*\/|\/\/.*/g, ""))
    .replace(/(\?: [^;{}]*?) \| undefined(?=;| })/g, "$1")
    .replace(/(^|[(<] ?|: )\| /g, "$1")
    .replace(/(?<=[(<]) |,? (?=[)]|>)/g, "")
    .replaceAll("; }", " }");

const textOf = (node) => (node ? codeOf(node.getText()) : "");
const generics = ({ typeParameters }) => (typeParameters ? `<${typeParameters.map(textOf).join(", ")}>` : "");
const parameterName = ({ name }) => (ts.isIdentifier(name) ? name.text : "options");

function signatureOf(node) {
  const parameters = node.parameters.map(
    (one) => `${parameterName(one)}${one.questionToken || one.initializer ? "?" : ""}: ${textOf(one.type)}`,
  );
  return `${generics(node)}(${parameters.join(", ")})${node.type ? `: ${textOf(node.type)}` : ""}`;
}

/** The object types in a type that hold data: not those in the arguments of a callback. */
function objectsIn(node) {
  if (!node || ts.isFunctionTypeNode(node) || ts.isConditionalTypeNode(node)) return [];
  if (ts.isTypeLiteralNode(node)) return [node];
  const found = [];
  node.forEachChild((child) => void found.push(...objectsIn(child)));
  return found;
}

/** The strings of a union with their comments. One comment obliges all strings of the union to have one. */
function valuesOf(type) {
  if (!type || !ts.isUnionTypeNode(type)) return [];
  const values = type.types.flatMap((one, index) =>
    ts.isLiteralTypeNode(one)
      ? { name: one.literal.text, doc: docOf(one, type.types[index - 1]?.end ?? type.pos) }
      : [],
  );
  return values.some(({ doc }) => doc) ? values : [];
}

function fieldsOf(members, prefix = "") {
  return members.flatMap((member) => {
    if (!ts.isConstructorDeclaration(member) && (!member.name || ts.isComputedPropertyName(member.name))) return [];
    const name = `${prefix}${member.name?.text ?? "constructor"}`;
    const doc = docOf(member);
    if (member.parameters) return { name, doc, type: signatureOf(member) };
    const optional = member.questionToken !== undefined;
    const whole = textOf(member.type ?? member.initializer);
    const type = optional ? whole.replace(/ \| undefined$/, "").replace(/^\((\(.*=>.*)\)$/, "$1") : whole;
    const inner = objectsIn(member.type).flatMap((object) => fieldsOf(object.members, `${name}.`));
    const values = valuesOf(member.type).map((value) => ({ ...value, name: `${name}: "${value.name}"`, type: "" }));
    return [{ name, doc, type, optional }, ...inner, ...values];
  });
}

/** A type alias as its outline, where `{ … }` stands for each group of fields. */
function aliasOf({ type }) {
  const objects = objectsIn(type).filter(({ members }) => members.some(({ name }) => name));
  const values = valuesOf(type);
  const outline = objects.reduce((text, object) => text.replace(object.getText(), "{ … }"), type.getText());
  const isVariant = ({ parent }) => ts.isUnionTypeNode(parent);
  return {
    outline:
      values.length > 0 || ts.isConditionalTypeNode(type) ? "" : codeOf(outline).replace(/(\{ … \})( \| \1)+/, "$1"),
    values,
    fields: objects.flatMap((object) => (isVariant(object) ? [] : fieldsOf(object.members))),
    variants: objects.filter(isVariant).map(({ members }) => fieldsOf(members)),
  };
}

function declarationOf(statement) {
  const node = statement.declarationList?.declarations[0] ?? statement;
  const common = { name: node.name.text, doc: docOf(statement), fields: [], variants: [], values: [] };
  if (ts.isFunctionDeclaration(node))
    return { ...common, parameters: node.parameters.map(parameterName), code: `${common.name}${signatureOf(node)}` };
  if (ts.isVariableDeclaration(node)) return { ...common, code: `${common.name}: ${textOf(node.type)}` };
  if (ts.isTypeAliasDeclaration(node)) return { ...common, ...aliasOf(node) };
  const bases = node.heritageClauses?.flatMap(({ types }) => types.map(textOf));
  return { ...common, bases, fields: fieldsOf(node.members) };
}

/** The exports of a source file. Each overload of a function is an entry. `text` replaces the file's content. */
export function exportsOf(path, text) {
  const { statements } = parse(path, text);
  const isImplementation = (one, index) =>
    ts.isFunctionDeclaration(one) && one.body && statements[index - 1]?.name?.text === one.name.text;
  return statements.flatMap((one, index) => {
    if (ts.isExportDeclaration(one)) {
      const all = exportsOf(join(dirname(path), one.moduleSpecifier.text));
      const names = one.exportClause?.elements.map(({ name }) => name.text);
      const missing = names?.find((name) => !all.some((found) => found.name === name));
      if (missing) throw new Error(`${path}: the declaration of ${missing} was not found.`);
      return all.filter(({ name }) => names?.includes(name) ?? true);
    }
    const isExported = one.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword);
    return isExported && !isImplementation(one, index) ? { ...declarationOf(one), file: relative(root, path) } : [];
  });
}

/** Each entry point of the package, as `{ module, doc, exports }`. */
export function readApi() {
  const { name, exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  return Object.entries(exports).flatMap(([subpath, { types }]) => {
    if (!types) return [];
    const path = join(root, types.replace("dist", "src").replace(".d.ts", ".ts"));
    const doc = readFileSync(path, "utf8").match(/(?<= \* ).*/)[0];
    // A class is exported twice: as a value, and with the types of its file.
    const distinct = new Map(exportsOf(path).map((one) => [one.code ?? one.name, one]));
    return { module: join(name, subpath), doc, exports: [...distinct.values()] };
  });
}

/** The names of the exports, fields and values that have no doc comment. */
export const undocumented = (exports) =>
  exports.flatMap(({ name, doc, fields, variants, values }) => [
    ...(doc ? [] : [name]),
    ...[...fields, ...variants.flat(), ...values].flatMap((one) => (one.doc ? [] : `${name}.${one.name}`)),
  ]);
