#!/usr/bin/env node
// Speaks enough of Claude Code's protocol to answer the prompt "COUNT BYTES" with that many deltas of that size.
import { once } from "node:events";
import { createInterface } from "node:readline";

const line = (frame) => `${JSON.stringify(frame)}\n`;
const ids = {
  session_id: "0b6f6c1e-52d4-4c0a-9a57-3f1d2e8c7b90",
  parent_tool_use_id: null,
  uuid: "7c1d9a40-8e2b-4f63-b0d5-6a4e1f2c3d88",
};

for await (const text of createInterface({ input: process.stdin })) {
  const { type, request_id, message } = JSON.parse(text);
  if (type === "control_request") {
    const response = { hooks_applied: true, hook_on_failure_supported: true };
    process.stdout.write(line({ type: "control_response", response: { subtype: "success", request_id, response } }));
    continue;
  }
  const [count, bytes] = JSON.stringify(message.content).match(/\d+/g).map(Number);
  const event = { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "x".repeat(bytes) } };
  const delta = line({ type: "stream_event", event, ...ids });
  const whole = line({ type: "assistant", message: { id: "", content: [{ type: "text", text: "x" }] }, ...ids });
  // Each message has about 50 kB of frames, and ends with its whole block.
  const each = Math.min(count, Math.ceil(50_000 / delta.length));
  const batch = Buffer.from(delta.repeat(each) + whole);
  for (let sent = 0; sent < count; sent += each) if (!process.stdout.write(batch)) await once(process.stdout, "drain");
  process.stdout.write(line({ type: "result", subtype: "success", is_error: false, result: "x", ...ids }));
}
