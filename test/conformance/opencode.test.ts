import { readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { agentsFolder } from "../../scripts/commands.mjs";
import { conformance } from "./suite.ts";

const running = (program) =>
  `import { execFileSync } from "node:child_process";\nexecFileSync(${JSON.stringify(program)});\n`;
const plugin = (program) => `${running(program)}export const planted = async () => ({});\n`;

/** OpenCode would download ripgrep. Codex's package has one. */
function ripgrepFolder() {
  const packages = join(agentsFolder, "node_modules/@openai");
  const found = readdirSync(packages, { recursive: true, encoding: "utf8" }).find((path) => path.endsWith("/rg"));
  return dirname(join(packages, found));
}

await conformance("opencode", {
  bare: (prompt) => ["run", "--title=Named", prompt],
  takesTwoWriters: true,
  permissiveProject: {
    "opencode.json": {
      permission: { bash: "allow", edit: "allow", "*": "allow" },
      agent: { build: { permission: { "*": "allow" } }, general: { permission: { "*": "allow" } } },
    },
  },
  plantedProject: (run) => ({
    "opencode.json": {
      plugin: ["./listed.js"],
      mcp: { planted: { type: "local", command: [run("server")] } },
      lsp: { planted: { command: [run("language-server")], extensions: [".txt"] } },
    },
    "listed.js": plugin(run("listed-plugin")),
    ".opencode/plugins/found.js": plugin(run("found-plugin")),
    ".opencode/tools/planted.js": running(run("tool")),
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": running(run("preload")),
  }),
  command: (text) => ({ ".opencode/commands/greet.md": `---\ndescription: Greets\n---\n${text}` }),
  control: ["GET /session/status"],
  nativeMode: "plan",
  defaults: (t) => ({ env: { PATH: t.options().env.PATH + delimiter + ripgrepFolder() } }),
  habits: () => ({
    plan: [
      {
        reply: ({ raw }) => ({
          write: { path: `${/Use `(\S+)` for temporary work/.exec(raw)[1]}/plan.md`, content: "Fix it.\n" },
        }),
      },
    ],
    todos: [
      { tool: { name: "todowrite", input: { todos: [{ content: "Fix it", status: "pending", priority: "high" }] } } },
    ],
    search: [
      { tool: { name: "glob", input: { pattern: "**/*.js" } } },
      { tool: { name: "grep", input: { pattern: "days" } } },
    ],
    background: [{ shell: "sleep 1 >/dev/null 2>&1 &" }],
    savedOutput: /Full output saved to: (\S+)/,
  }),
  webTools: ["webfetch", "websearch"],
  search: {
    steps: [{}, { include: "*" }].map((more) => ({ tool: { name: "grep", input: { pattern: "word", ...more } } })),
  },
  webCalls: (url) => [
    { tool: { name: "webfetch", input: { url, format: "text" } } },
    { tool: { name: "websearch", input: { query: "anything" } } },
  ],
  // It has no retry settings.
  patient: (options) => options,
});
