// What a secret looks like, by its name or by its value.

export const CREDENTIAL =
  /\b(?:sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AIza[\w-]{35}|AKIA[A-Z\d]{16}|xox[abpr]-[\w-]{20,}|npm_[A-Za-z\d]{36}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]{16,}/g;

/** The ends of the words, and the whole words, that make a name that of a secret. */
export const SECRET_ENDINGS = "key|keys|token|secret|secrets|passwd|password|passphrase|credential|credentials";
export const SECRET_WORDS = "pass|pat|auth|authorization|cookie|cookies|sig|signature";
/** With one of these at its end, a name only says something about a secret. */
export const ABOUT_WORDS =
  "method|type|mode|kind|name|url|uri|endpoint|host|domain|issuer|audience|scope|scopes|file|path|dir|sock|header|scheme|provider|strategy|enabled|user|username|region|limit|ttl|algorithm|prefix|format";

const SECRET_WORD = new RegExp(`(${SECRET_ENDINGS})\\d*$|^(${SECRET_WORDS})$`);
const ABOUT = new RegExp(`^(${ABOUT_WORDS})$`);

function wordsOf(name: string): string[] {
  return name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[^a-z\d]+/);
}

export const isAboutSecret = (name: string): boolean => ABOUT.test(wordsOf(name).at(-1) ?? "");

export const isSecretName = (name: string): boolean =>
  wordsOf(name).some((word) => SECRET_WORD.test(word)) && !isAboutSecret(name);

/** A known kind of key, an address with a password, an authorization, or a long run of mixed letters and digits. */
export function hasSecretShape(value: string): boolean {
  const isRandom = /^[A-Za-z\d]{24,}$/.test(value) && [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(value));
  return (
    isRandom || value.search(CREDENTIAL) >= 0 || /^([\w+.:-]+:\/\/[^/@\s]*:[^/@\s]+@|(Bearer|Basic) \S+$)/.test(value)
  );
}
