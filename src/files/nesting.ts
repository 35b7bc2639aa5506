/** Far above real use, and low enough for every function that recurses into a value. */
const MOST_LEVELS = 1000;

export const TOO_DEEP = `is nested too deeply: the limit is ${MOST_LEVELS} levels.`;

export function isTooDeep(value: unknown): boolean {
  let level = new Set([value]);
  for (let depth = 0; depth <= MOST_LEVELS && level.size > 0; depth++) {
    level = new Set([...level].flatMap((one) => (typeof one === "object" && one !== null ? Object.values(one) : [])));
  }
  return level.size > 0;
}
