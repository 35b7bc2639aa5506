// A chat page for any agent. It streams, asks for approval, shows each turn's diff, and survives a reload or a restart.
//
//   cd my-project && REINS_AGENT=claude node path/to/server.mjs
//
// Open the address that it prints. The part after # is the token: whoever has it can drive the agent.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createHandler, nodeListener } from "reins/http";

const { REINS_TOKEN, REINS_AGENT = "claude", PORT = "8080" } = process.env;
const token = REINS_TOKEN || randomBytes(24).toString("base64url");
const digest = (text) => createHash("sha256").update(String(text)).digest();

const agent = createHandler({
  authorize(request) {
    if (!timingSafeEqual(digest(request.headers.get("authorization")), digest(`Bearer ${token}`)))
      return Response.json({ error: { message: "Open the address that the server printed." } }, { status: 401 });
    // An application would look up its user here, and give each one a folder and a policy.
    return { owner: process.cwd(), options: { agent: REINS_AGENT, permissions: { mode: "ask" }, snapshots: true } };
  },
});

const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/chat.css", ["chat.css", "text/css"]],
  ["/chat.js", ["chat.js", "text/javascript"]],
  ["/view.js", ["view.js", "text/javascript"]],
]);

async function fetch(request) {
  const { pathname } = new URL(request.url);
  if (pathname === "/agent") return agent.fetch(request);
  if (!FILES.has(pathname)) return new Response("Not found", { status: 404 });
  const [name, type] = FILES.get(pathname);
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
  };
  return new Response(await readFile(new URL(name, import.meta.url)), { headers });
}

const server = createServer(nodeListener({ fetch }, console.error));
server.listen(Number(PORT), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${server.address().port}/#${encodeURIComponent(token)}`),
);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => agent.close().then(() => process.exit()));
