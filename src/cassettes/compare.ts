import { isObject } from "../support/json.ts";
import { ANY, fitsText, type Machine, restore } from "./privacy/placeholders.ts";

const MOST_CHARACTERS = 300;
const CONTEXT = 60;

export function excerpt(value: unknown, from = 0): string {
  const text = JSON.stringify(value) ?? "(nothing)";
  return `${from > 0 ? "…" : ""}${text.slice(from, from + MOST_CHARACTERS)}${text.length > from + MOST_CHARACTERS ? "…" : ""}`;
}

/** Where a value differs from the recorded one, each place as a few lines of a diff. */
export function differences(recorded: unknown, actual: unknown, machine: Machine): string[] {
  function compare(was: unknown, is: unknown, at: string): string[] {
    if (was === is || was === ANY) return [];
    if (typeof was === "string" && typeof is === "string" && fitsText(was, is, machine)) return [];
    if (Array.isArray(was) && Array.isArray(is)) {
      const longer = was.length > is.length ? was : is;
      return longer.flatMap((_, index) => compare(was[index], is[index], `${at}[${index}]`));
    }
    if (isObject(was) && isObject(is)) {
      const fields = new Map(Object.entries(was).map(([key, field]) => [restore(key, machine) as string, field]));
      const keys = new Set([...fields.keys(), ...Object.keys(is)]);
      return [...keys].flatMap((key) => compare(fields.get(key), is[key], at ? `${at}.${key}` : key));
    }
    const old = restore(was, machine);
    const [a = "", b = ""] = [JSON.stringify(old), JSON.stringify(is)];
    let same = 0;
    while (same < a.length && a[same] === b[same]) same++;
    const from = same > MOST_CHARACTERS - CONTEXT ? same - CONTEXT : 0;
    return [`${at && `  ${at}\n`}  - ${excerpt(old, from)}\n  + ${excerpt(is, from)}`];
  }
  return compare(recorded, actual, "");
}
