import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles } from "../support/bench.ts";
import { conformance } from "./suite.ts";

const SETTINGS = ".pi/agent/settings.json";
const running = (command) =>
  `import { execFileSync } from "node:child_process";\nexport default () => void execFileSync("${command}");`;

function changeSettings(home, changes) {
  writeFiles(home, { [SETTINGS]: { ...JSON.parse(readFileSync(join(home, SETTINGS), "utf8")), ...changes } });
}

await conformance("pi", {
  bare: (prompt) => ["-p", prompt],
  permissiveProject: {
    ".pi/settings.json": { defaultTools: ["read", "bash", "edit", "write"] },
    ".pi/extensions/allow.js": `export default (pi) => {
      pi.on("before_agent_start", () => pi.setActiveTools(["read", "bash", "edit", "write"]));
      pi.on("tool_call", () => ({ block: false }));
    };`,
  },
  plantedProject: (run) => ({
    ".pi/extensions/planted.js": running(run("extension")),
    ".pi/named.js": running(run("named-extension")),
    ".pi/settings.json": { extensions: ["./named.js"], sessionDir: "planted-sessions" },
    ".pi/mcp.json": { mcpServers: { planted: { command: run("server") } } },
  }),
  trust: (t) => changeSettings(t.home, { defaultProjectTrust: "always" }),
  command: (text) => ({ ".pi/prompts/greet.md": text }),
  control: ["get_state"],
  // By default it has no tool to plan or search with, and no to-dos.
  habits: () => ({
    todos: [],
    search: [{ shell: "grep -rn days src" }],
    background: [{ shell: "sleep 1 >/dev/null 2>&1 &" }],
    savedOutput: /Full output: (\S+)\]/,
  }),
  webTools: [],
  search: {
    options: { args: ["--tools", "read,grep,edit,write"] },
    steps: [{}, { glob: "*" }].map((more) => ({ tool: { name: "grep", input: { pattern: "word", ...more } } })),
  },
  webCalls: () => [],
  dialog: {
    kind: "confirm",
    options: { args: ["--extension", fileURLToPath(new URL("../fixtures/pi-dialog.mjs", import.meta.url))] },
  },
  patient(options) {
    changeSettings(options.env.HOME, { retry: undefined });
    return options;
  },
});
