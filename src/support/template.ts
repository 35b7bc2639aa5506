const PLACEHOLDER = /\{([\p{L}\p{N}_]+)\}/gu;

/** The names in a template's `{placeholders}`, each once. Other braces are plain text. */
export function variablesIn(template: string): string[] {
  return [...new Set([...template.matchAll(PLACEHOLDER)].map((match) => match[1] as string))];
}

/** Fills the placeholders in one pass, so a value is never taken for a template. */
export function fillTemplate(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(PLACEHOLDER, (whole, name: string) =>
    Object.hasOwn(values, name) ? `${values[name]}` : whole,
  );
}
