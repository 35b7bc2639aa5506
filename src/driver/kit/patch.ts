/** One change that an edit call asks for. */
export type Edit =
  | { kind: "write"; path: string; content: string }
  | { kind: "replace"; path: string; oldText: string; newText: string }
  | { kind: "delete"; path: string; moves?: true };

// The appliers trim a header line before they read it, so an indented header counts. The class is
// wider than \s because Rust's trim also takes U+0085.
const HEADER = /^[\s\u0085]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/s;
const EDGES = /^[\s\u0085]+|(?<![\s\u0085])[\s\u0085]+$/g;

/** The changes in a patch of OpenAI's `apply_patch` format, which several agents take. Every file that it names is in them. */
export function parsePatch(patch: string): Edit[] {
  const edits: Edit[] = [];
  let open: Edit | undefined;
  for (const line of patch.split(/\r?\n/)) {
    const [, action, named = ""] = HEADER.exec(line) ?? [];
    if (action !== undefined) {
      const path = named.replace(EDGES, "");
      if (action === "Move to" && open !== undefined)
        edits[edits.length - 1] = { kind: "delete", path: open.path, moves: true };
      if (action === "Add File") open = { kind: "write", path, content: "" };
      else if (action === "Delete File") open = { kind: "delete", path };
      else open = { kind: "replace", path, oldText: "", newText: "" };
      edits.push(open);
    } else if (open?.kind === "write") {
      if (line.startsWith("+")) open.content += `${line.slice(1)}\n`;
    } else if (open?.kind === "replace") {
      if (line.startsWith("@@") && open.oldText + open.newText !== "") {
        open = { kind: "replace", path: open.path, oldText: "", newText: "" };
        edits.push(open);
      }
      if (/^[ -]/.test(line)) open.oldText += `${line.slice(1)}\n`;
      if (/^[ +]/.test(line)) open.newText += `${line.slice(1)}\n`;
    }
  }
  return edits;
}
