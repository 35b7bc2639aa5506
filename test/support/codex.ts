/** These reach no hook: a script and the wait for it, whose calls do, and typing into a command that was allowed. */
const UNSEEN = ["exec", "wait", "write_stdin"];

/** The tools in a request of Codex, by the names that its hook gives them. A script's own are headings in its description. */
export function codexToolsIn({ body, raw }) {
  const listed = [body, ...body.input].flatMap(({ tools = [] }) => tools);
  const direct = listed.flatMap(({ type, name = type, tools }) =>
    tools ? tools.map((tool) => (name === "functions" ? "" : name) + tool.name) : name,
  );
  const scripted = [...raw.matchAll(/### `(\w+)`/g)].map(([, name]) => name.replace("__", ""));
  return [...direct, ...scripted]
    .filter((name) => !UNSEEN.includes(name))
    .map((name) => (name === "exec_command" ? "Bash" : name));
}
