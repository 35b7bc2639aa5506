// Edits of one entry of a JSON file with comments, each of which the opposite edit undoes byte for byte.
// jsonc-parser's own `modify` reformats the neighbours, and drops the comments around what it removes.
import { type Node, parseTree } from "../vendored/jsonc-parser.ts";

/** A table that we add has this before its value, which tells it from one that the user left empty. */
const OUR_COLON = " : ";
const COMMA_AHEAD = /(?:\s|\/\/[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/y;

const endOf = (node: Node): number => node.offset + node.length;
const splice = (text: string, from: number, to: number, added = ""): string =>
  text.slice(0, from) + added + text.slice(to);
const rootOf = (text: string): Node | undefined => parseTree(text, [], { allowTrailingComma: true });
const member = (object: Node | undefined, key: string): Node | undefined =>
  object?.children?.findLast(({ children }) => children?.[0]?.value === key);

/** The offset of the comma that follows a member. */
function commaAfter(text: string, node: Node): number | undefined {
  COMMA_AHEAD.lastIndex = endOf(node);
  return COMMA_AHEAD.test(text) ? COMMA_AHEAD.lastIndex - 1 : undefined;
}

/** The line end and indentation before an offset, if nothing else is on its line before it. */
function leadOf(text: string, offset: number): string | undefined {
  const newline = text.lastIndexOf("\n", offset - 1);
  if (newline < 0 || text.slice(newline, offset).trim() !== "") return undefined;
  return text.slice(text[newline - 1] === "\r" ? newline - 1 : newline, offset);
}

function styleOf(text: string): { lineEnd: string; unit: string } {
  return { lineEnd: text.includes("\r\n") ? "\r\n" : "\n", unit: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  " };
}

/** A value on lines that each begin with `lead`, or on one line. */
function render(text: string, value: unknown, lead: string | undefined): string {
  return lead === undefined
    ? JSON.stringify(value)
    : JSON.stringify(value, undefined, styleOf(text).unit).replaceAll("\n", lead);
}

function append(text: string, object: Node, key: string, value: unknown, colon = ": "): string {
  const { lineEnd, unit } = styleOf(text);
  const entry = (lead?: string): string => `${lead ?? ""}${JSON.stringify(key)}${colon}${render(text, value, lead)}`;
  const [open, close] = [object.offset + 1, endOf(object) - 1];
  const closeLead = leadOf(text, close);
  const last = object.children?.at(-1);
  if (last === undefined) {
    const outer = object.parent ? leadOf(text, object.parent.offset) : lineEnd;
    if (open === close && outer !== undefined) return splice(text, open, open, entry(outer + unit) + outer);
    // Behind the brace, so that removing it can tell that the space inside was there before.
    if (closeLead === undefined || text.slice(open, close).trim() === "") return splice(text, open, open, entry());
    return splice(text, close - closeLead.length, close - closeLead.length, entry(closeLead + unit));
  }
  const comma = commaAfter(text, last);
  const hasComma = comma !== undefined;
  if (closeLead === undefined) return splice(text, comma ?? endOf(last), comma ?? endOf(last), `,${entry()}`);
  const at = close - closeLead.length;
  const added = splice(text, at, at, entry(leadOf(text, last.offset) ?? closeLead + unit) + (hasComma ? "," : ""));
  return hasComma ? added : splice(added, endOf(last), endOf(last), ",");
}

function drop(text: string, node: Node): string {
  const object = node.parent as Node;
  const members = object.children ?? [];
  const previous = members[members.indexOf(node) - 1];
  const own = commaAfter(text, node);
  const comma = own ?? (previous && commaAfter(text, previous));
  const lead = leadOf(text, node.offset) ?? "";
  // If more follows on its line, the line end before it may be closing a comment.
  const endsLine = /^[ \t]*,?[ \t]*\r?\n/.test(text.slice(endOf(node), endOf(node) + 200));
  const start = node.offset - (endsLine ? lead.length : 0);
  if (members.length === 1 && lead !== "") {
    const rest = text.slice(object.offset, node.offset) + text.slice(endOf(node), endOf(object));
    if (/^\{\s*\}$/.test(rest)) return splice(text, object.offset, endOf(object), "{}");
  }
  if (own !== undefined) return splice(splice(text, own, own + 1), start, endOf(node));
  const dropped = splice(text, start, endOf(node));
  return comma === undefined ? dropped : splice(dropped, comma, comma + 1);
}

/** Sets `table.name`, in valid JSON that holds an object or nothing. */
export function setJsonEntry(text: string, table: string, name: string, value: unknown): string {
  const root = rootOf(text);
  const { lineEnd } = styleOf(text);
  if (root === undefined)
    return setJsonEntry(`${text}${/[^\n]$/.test(text) ? lineEnd : ""}{}${lineEnd}`, table, name, value);
  const object = member(root, table)?.children?.[1];
  if (object === undefined) return append(text, root, table, { [name]: value }, OUR_COLON);
  const old = member(object, name);
  const oldValue = old?.children?.[1];
  if (old === undefined || oldValue === undefined) return append(text, object, name, value);
  return splice(text, oldValue.offset, endOf(oldValue), render(text, value, leadOf(text, old.offset)));
}

/** Removes `table.name`, and the table too if that leaves it empty and `setJsonEntry` made it. */
export function removeJsonEntry(text: string, table: string, name: string): string {
  const old = member(member(rootOf(text), table)?.children?.[1], name);
  if (old === undefined) return text;
  const after = removeJsonEntry(drop(text, old), table, name);
  const holder = member(rootOf(after), table);
  const isOurs = holder && after.slice(holder.offset, endOf(holder)) === `${JSON.stringify(table)}${OUR_COLON}{}`;
  return isOurs ? drop(after, holder) : after;
}
