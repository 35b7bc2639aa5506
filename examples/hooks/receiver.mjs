// Receives the webhook in hooks.json, and prints one line for each tool call. Usage: node receiver.mjs [PORT]
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  const { hook_event_name, tool_name, tool_input } = await json(request).catch(() => ({}));
  console.log(hook_event_name, tool_name, JSON.stringify(tool_input));
  response.end();
});
server.listen(Number(process.argv[2] ?? 8787), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
