import { writeFiles } from "../support/bench.ts";
import { conformance } from "./suite.ts";

const running = (program) =>
  `import { execFileSync } from "node:child_process";\nexecFileSync(${JSON.stringify(program)});\n`;
const plugin = (program) => `${running(program)}export const planted = async () => ({});\n`;

await conformance("opencode", {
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
  webTools: ["webfetch", "websearch"],
  webCalls: (url) => [
    { tool: { name: "webfetch", input: { url, format: "text" } } },
    { tool: { name: "websearch", input: { query: "anything" } } },
  ],
  userMcpServer: (t, command, args) =>
    writeFiles(t.home, {
      ".config/opencode/opencode.json": { mcp: { probe: { type: "local", command: [command, ...args] } } },
    }),
  // It has no retry settings.
  patient: (options) => options,
});
