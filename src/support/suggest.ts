import leven from "leven";

/** The candidate that `word` is most likely a slip for. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  const sorted = (text: string): string => [...text].sort().join("");
  const typed = word.toLowerCase();
  let best: string | undefined;
  let bestDistance = typed.length <= 4 ? 2 : 3;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    // Two swapped letters are one slip, though they count as two edits.
    const distance = leven(typed, known) - (typed !== known && sorted(typed) === sorted(known) ? 1 : 0);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** A sentence to append to an error, or nothing when no candidate is close. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const match = closest(word, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}
