import type { Driver } from "../../driver/contract.ts";
import { isObject, obj, str } from "../../support/json.ts";
import { type Entry, isIncoming } from "../tape.ts";
import { ANY } from "./placeholders.ts";
import { escaped, PAYLOAD_KEY } from "./shapes.ts";

const INVENTORY_KEY =
  /(tools|skills|commands|agents|plugins|servers|clients|connections|hooks|extensions|sessions|_styles|_paths|sources|^config)$/i;

const undescribed = (item: unknown): unknown => (isObject(item) ? { ...item, description: undefined } : item);

/** Takes out the lists of what the user has set up. An item that the session itself named stays, since its driver needs it. */
export function dropInventories(entries: readonly Entry[], { unrecordedKeys, announces }: Driver): Entry[] {
  const said = JSON.stringify(entries.filter((entry) => !isIncoming(entry)).map(({ value }) => value));
  const wasNamed = (name: string | undefined): boolean =>
    !!name && new RegExp(`(?<![A-Za-z\\d])${escaped(JSON.stringify(name).slice(1, -1))}(?![A-Za-z\\d])`).test(said);
  const nameOf = (item: unknown): string | undefined => {
    const { name, key, id, sessionId } = obj(item);
    return str(item) ?? str(name ?? key ?? id ?? sessionId);
  };
  const used = (list: unknown): unknown => {
    if (Array.isArray(list)) return list.filter((item) => wasNamed(nameOf(item))).map(undescribed);
    return isObject(list) ? Object.fromEntries(Object.entries(list).filter(([name]) => wasNamed(name))) : list;
  };
  const clean = (value: unknown, prunes: boolean): unknown => {
    if (Array.isArray(value)) return value.map((item) => clean(item, prunes));
    if (!isObject(value)) return value;
    // A system prompt lists the user's skills and instructions.
    if (prunes && value.role === "system") return { role: "system" };
    const fields = Object.entries(value).map(([key, field]) => {
      if (PAYLOAD_KEY.test(key)) return [key, field];
      if (unrecordedKeys?.test(key)) return [key, ANY];
      return [key, clean(prunes && INVENTORY_KEY.test(key) ? used(field) : field, prunes)];
    });
    return Object.fromEntries(fields);
  };

  let isDropped = false;
  return entries.flatMap((entry) => {
    const announced = entry.kind === "frame" ? announces?.(obj(entry.value)) : undefined;
    if (entry.kind === "frame") isDropped = announced !== undefined && !wasNamed(announced);
    if (isDropped && (entry.kind === "frame" || (entry.inFrame && entry.kind !== "info"))) return [];
    return { ...entry, value: clean(entry.value, isIncoming(entry)) };
  });
}
