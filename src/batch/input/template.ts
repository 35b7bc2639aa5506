import { fillTemplate, variablesIn } from "../../support/template.ts";

const DOUBLED = /\{(\{([\p{L}\p{N}_]+)\})\}/gu;

export type LookUp = (name: string) => string | undefined;

export const valuesOf = (names: readonly string[], lookUp: LookUp): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (lookUp(name) === undefined ? [] : [[name, lookUp(name) as string]])));

/** Fills the names that have a value, and leaves all other braces as they are. */
export const filledLoosely = (text: string, lookUp: LookUp): string =>
  fillTemplate(text, valuesOf(variablesIn(text), lookUp));

/** The same for a template that all jobs share, where `{{name}}` stands for the text `{name}` unless `name` has a value. */
export function filled(template: string, lookUp: LookUp): string {
  const single = template.replace(DOUBLED, (whole, inner: string, name: string) =>
    lookUp(name) === undefined ? inner : whole,
  );
  return filledLoosely(single, lookUp);
}

/** What such a template lacks. `columns` are the names that any job has a value for: those are never text. */
export function unfilled(template: string, lookUp: LookUp, isColumn: (name: string) => boolean): string[] {
  const rest = template.replace(DOUBLED, (whole, _inner, name: string) => (isColumn(name) ? whole : ""));
  return variablesIn(rest)
    .filter((name) => lookUp(name) === undefined)
    .map(
      (name) =>
        `has no value for {${name}}.${isColumn(name) ? "" : ` If the braces are meant as text, write {{${name}}}.`}`,
    );
}
