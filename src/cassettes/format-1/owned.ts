// Format 1 holds whole frames, with the caller's part and that of reins mixed. These tables tell them apart.
// They describe the one release that wrote the format, so they never change with the drivers.
import { isObject, type JsonObject, parseObject } from "../../support/json.ts";

/** The keys whose text, number or flag is the caller's. */
const LEAVES =
  /^(reason|permissionDecisionReason|feedback|message|prompt|text|content|textResultForLlm|output|data|url|imageUrl|description|answer|action|value|confirmed|model|modelId|modelID|mode|modeId|requestId)$/;
/** The keys whose whole object is. */
const TREES = /^(updatedInput|modifiedArgs|args|input|answers|content|inputSchema|parameters|structuredContent)$/;

/** What that release wrote itself. A group captures what it quoted from the caller. */
const WORDING = [
  /^This call is denied by the rule "(.*)"\.$/s,
  /^(?:Only these are allowed|Edits are allowed only in): (?:no tools|no folder|(.*))\.$/s,
  /^(?:The permission handler failed, so this call is denied|The tool failed): (.*)$/s,
  /^(?:This call (?:needs approval|could not be|did not pass|was approved only)|This session is read-only|The policy denies)/,
  /^(?:The user (?:denied this call|did not answer|declined to answer)|The call was withdrawn|The session's (?:budget|permissions))/,
  /^(?:The arguments are not valid|There is no (?:such )?tool|The result is attached|The hook .* failed|A hook's change)/s,
];

const SCHEMA_REQUEST =
  /(?:^|\n\n)(?:When you have finished, answer|Your answer was not accepted:\n.*\n\nAnswer again) with one JSON value that fits this JSON Schema\. Your final message must be that JSON value and nothing else\.\n\n([^\n]*)/s;

/** The commands that counted as reading. */
const READERS =
  /^(cat|cd|cut|echo|find|grep|head|ls|nl|pwd|rg|sed|sort|tail|true|uniq|wc|git( -\S+( [^-\s]\S*)??)* (blame|branch|diff|log|ls-files|rev-parse|show|status))( |$)/;

export const wasReader = (words: readonly string[]): boolean => READERS.test(words.join(" "));

/** The caller's part of a recorded prompt. */
export function ownPartOf(prompt: string): { text: string; schema: JsonObject | undefined } {
  const text = prompt
    .replace(SCHEMA_REQUEST, "")
    .replace(/<hook-context>\n(.*?)\n<\/hook-context>/gs, "$1")
    .replace(/^\n\n|^Feedback from a hook:\n/, "")
    .replace(/^After your call of \S+: /gm, "");
  return { text, schema: parseObject(SCHEMA_REQUEST.exec(prompt)?.[1] ?? "") };
}

/** The caller's values in a frame by their paths, also inside JSON that is carried as text. */
export function ownValues(value: unknown, at = "", key = "", found = new Map<string, unknown>()): Map<string, unknown> {
  const inner = typeof value === "string" && value.startsWith("{") && /^(text|value)$/.test(key) && parseObject(value);
  const isEnvelope = inner && ["hookSpecificOutput", "allow", "reason", "isError"].some((one) => one in inner);
  const node = isEnvelope || (inner && Object.keys(inner).length === 0) ? inner : value;
  if (typeof node !== "object" || node === null) return LEAVES.test(key) ? found.set(at, node) : found;
  if (TREES.test(key) && (isObject(node) || key === "answers")) return found.set(at, node);
  for (const [name, field] of Object.entries(node)) ownValues(field, at ? `${at}.${name}` : name, name, found);
  return found;
}

/** Whether two texts differ only in how reins words them. `callers` holds texts that only the caller can have put there. */
export function isReworded(recorded: unknown, actual: unknown, callers: ReadonlySet<string>): boolean {
  if (typeof recorded !== "string") return false;
  const [, quoted = ""] = WORDING.map((pattern) => pattern.exec(recorded)).find(Boolean) ?? [undefined, "\0"];
  const now = typeof actual === "string" ? actual : "";
  const isNew = (text: string): boolean => now === text || (now.includes(`"${text}"`) && !recorded.includes(text));
  return now.includes(quoted) && ![...callers].some(isNew);
}
